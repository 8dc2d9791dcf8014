import { type CST, isAlias, isCollection, isNode, isPair, Lexer, type LineCounter, Parser } from 'yaml';
import { FileError } from './file-message.ts';

/** Well past what a message may have, so that a deep message is still answered; and well within the stack. */
const MOST_LEVELS = 300;
/** What all the aliases of a document may stand for, in characters. */
const MOST_ALIASED = 64 * 1024 * 1024;
const CHARACTERS_PER_NODE = 16;

export type Locate = (offset: number) => string;

export function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

/** The parser's tokens. It recurses without a bound of its own, and can take the process down with it. */
export function* shallowTokens(text: string, lineCounter: LineCounter, locate: Locate): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MOST_LEVELS)
      throw new FileError(locate(parser.offset), `it nests more than ${MOST_LEVELS} levels deep`);
  }
  yield* parser.end();
}

/** The library counts aliases, but not how long they are, and lets those of empty lists multiply unseen. */
export function checkAliases(contents: unknown, locate: Locate): void {
  const sizes = new Map<string, number>();
  let aliased = 0;
  const sizeOf = (node: unknown): number => {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (!isNode(node)) return 0;
    const fault = (problem: string): FileError => new FileError(locate(startOf(node)), problem);
    if (isAlias(node)) {
      const size = sizes.get(node.source);
      if (size === undefined) throw fault(`*${node.source} names no anchor; put text in quotes`);
      aliased += size;
      if (aliased > MOST_ALIASED) throw fault(`the aliases stand for more than ${MOST_ALIASED} characters`);
      return size;
    }
    // An alias inside its own anchor has no end.
    if (node.anchor) sizes.set(node.anchor, Number.POSITIVE_INFINITY);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const own = CHARACTERS_PER_NODE + (isCollection(node) ? 0 : String(node.value).length);
    const size = items.reduce((sum: number, item) => sum + sizeOf(item), own);
    if (node.anchor) sizes.set(node.anchor, size);
    return size;
  };
  sizeOf(contents);
}
