import { type CST, isAlias, isCollection, isNode, isPair, Lexer, type LineCounter, Parser } from 'yaml';
import { FileError } from './file-message.ts';

/** Far above a message's depth limit, so that a deep one still gets a result, and far below a stack overflow. */
const MAX_DEPTH = 300;
/** The limit on the expanded size of all aliases in a document. */
const MAX_ALIASED_CHARACTERS = 64 * 1024 * 1024;
const CHARACTERS_PER_NODE = 16;

export type Locate = (offset: number) => string;

export function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

/** Tokenizes YAML with a depth limit. The library's parser recurses without one, and could crash the process. */
export function* depthLimitedTokens(text: string, lineCounter: LineCounter, locate: Locate): Generator<CST.Token> {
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
export function checkAliases(contents: unknown, locate: Locate): void {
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
