import { Composer, type Document, isMap, isSeq, LineCounter, visit } from 'yaml';
import { FileError, type FileMessage } from './file-message.ts';
import { checkAliases, depthLimitedTokens, type Locate, startOf } from './yaml-limits.ts';

/** Enough for one anchor that a whole fleet shares, and far too few for an alias bomb. */
const MAX_ALIAS_EXPANSIONS = 10_000;

/** Parses YAML, and so also JSON. Each document holds one message or a list of messages. */
export function parseYaml(text: string, file: string): FileMessage[] {
  const lineCounter = new LineCounter();
  const locate: Locate = (offset) => `${file}:${lineCounter.linePos(offset).line}`;
  const options = {
    merge: true,
    stringKeys: true,
    resolveKnownTags: false,
  };
  const documents = new Composer(options).compose(depthLimitedTokens(text, lineCounter, locate));
  return [...documents].flatMap((document) => messagesIn(document, locate));
}

function messagesIn(document: Document.Parsed, locate: Locate): FileMessage[] {
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw new FileError(locate(problem.pos[0]), `not valid YAML or JSON: ${problem.message}`);
  const { contents } = document;
  const value = plainValue(document, locate);
  if (value === null) return [];
  if (isMap(contents)) return [withLocation(value, contents, locate)];
  if (!isSeq(contents)) throw new FileError(locate(startOf(contents)), 'expected a list of messages');
  return (value as unknown[]).map((item, index) => withLocation(item, contents.items[index], locate));
}

function plainValue(document: Document.Parsed, locate: Locate): unknown {
  checkAliases(document.contents, locate);
  visit(document, {
    Scalar(_, scalar) {
      // JSON would turn .inf and .nan into null, which means "remove this" in some fields. They are kept as strings.
      if (typeof scalar.value === 'number' && !Number.isFinite(scalar.value)) scalar.value = scalar.source;
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS });
  } catch (error) {
    throw new FileError(locate(startOf(document.contents)), (error as Error).message);
  }
}

function withLocation(value: unknown, node: unknown, locate: Locate): FileMessage {
  const inner = isMap(node) ? (node.get('messages') ?? node.get('boots')) : undefined;
  const where = locate(startOf(node));
  if (!isSeq(inner)) return { value, where };
  return { value, where, itemLocations: inner.items.map((item) => locate(startOf(item))) };
}
