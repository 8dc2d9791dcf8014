import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
} from 'yaml';
import { FileError, type FileMessage } from './file-message.ts';

/** Enough for one anchor that a whole fleet shares, and far too few for an alias bomb. */
const MAX_ALIAS_EXPANSIONS = 10_000;

/** Parses YAML, and so also JSON. Each document holds one message or a list of messages. */
export function parseYaml(text: string, file: string): FileMessage[] {
  const lineCounter = new LineCounter();
  const locate: Locate = (offset) => `${file}:${lineCounter.linePos(offset).line}`;
  const options = { merge: true, stringKeys: true, resolveKnownTags: false, intAsBigInt: true };
  const documents = new Composer(options).compose(depthLimitedTokens(text, lineCounter, locate));
  return [...documents].flatMap((document) => {
    checkSyntax(document, text, locate);
    return messagesIn(document, locate);
  });
}

/** The parser often reports only a consequence of these mistakes, on the same line or the one before it. */
const LIKELY_CAUSES = [
  [/^ *\t\s*[^\s#]/m, 'this line is indented with a tab, which YAML does not allow; indent with spaces'],
  [/^\s*\/[/*]/m, 'a comment must start with #'],
  [/^```/m, 'this line is a Markdown code fence; remove it, and the one at the end'],
  [/[:-]\u00a0/, 'this line has a no-break space where YAML needs a plain one'],
] as const;

function checkSyntax({ errors, warnings }: Document.Parsed, text: string, locate: Locate): void {
  const [problem] = [...errors, ...warnings];
  if (!problem) return;
  const [offset] = problem.pos;
  const start = text.lastIndexOf('\n', offset - 1) + 1;
  const twoLines = text.slice(start).split('\n', 2).join('\n');
  // JSON may be indented with tabs.
  for (const [pattern, cause] of /^\s*[[{]/.test(text) ? [] : LIKELY_CAUSES) {
    const found = pattern.exec(twoLines);
    if (found) throw new FileError(locate(start + found.index), cause);
  }
  throw new FileError(locate(offset), `not valid YAML or JSON: ${problem.message}`);
}

function messagesIn(document: Document.Parsed, locate: Locate): FileMessage[] {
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
      // Only an integer that a double can't hold stays a bigint, so that a spec keeps its digits.
      if (typeof scalar.value === 'bigint' && Number.isSafeInteger(Number(scalar.value)))
        scalar.value = Number(scalar.value);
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

/** Far above a message's depth limit, so that a deep one still gets a result, and far below a stack overflow. */
const MAX_DEPTH = 300;
/** The limit on the expanded size of all aliases in a document. */
const MAX_ALIASED_CHARACTERS = 64 * 1024 * 1024;
const CHARACTERS_PER_NODE = 16;

/** Turns an offset in the text into `file:line`. */
type Locate = (offset: number) => string;

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

/** Tokenizes YAML with a depth limit. The library's parser recurses without one, and could crash the process. */
function* depthLimitedTokens(text: string, lineCounter: LineCounter, locate: Locate): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH)
      throw new FileError(locate(parser.offset), `it nests more than ${MAX_DEPTH} levels deep`);
  }
  yield* parser.end();
}

/** Guards against alias bombs. The library limits the number of aliases but not their size, and skips empty lists. */
function checkAliases(contents: unknown, locate: Locate): void {
  const sizes = new Map<string, number>();
  let aliased = 0;
  const sizeOf = (node: unknown): number => {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (!isNode(node)) return 0;
    const errorAt = (problem: string): FileError => new FileError(locate(startOf(node)), problem);
    if (isAlias(node)) {
      const size = sizes.get(node.source);
      if (size === undefined) throw errorAt(`*${node.source} names no anchor; put text in quotes`);
      aliased += size;
      if (aliased > MAX_ALIASED_CHARACTERS)
        throw errorAt(`the aliases stand for more than ${MAX_ALIASED_CHARACTERS} characters`);
      return size;
    }
    // An alias inside its own anchor would expand forever.
    if (node.anchor) sizes.set(node.anchor, Number.POSITIVE_INFINITY);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const own = CHARACTERS_PER_NODE + (isCollection(node) ? 0 : String(node.value).length);
    const size = items.reduce((sum: number, item) => sum + sizeOf(item), own);
    if (node.anchor) sizes.set(node.anchor, size);
    return size;
  };
  sizeOf(contents);
}
