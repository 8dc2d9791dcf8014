import { isName, type Page } from '@berth/api';
import { object } from '@berth/api/fields';
import type { Steps } from '@berth/base';
import { TENANT_SEPARATOR } from '@berth/state';
import { compareAsUtf8 } from '@berth/transport';
import { z } from 'zod';
import { HttpError } from './http-error.ts';

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;
const LIMIT_RULE = `must be a whole number from 1 to ${MAX_LIMIT}`;
const CURSOR_RULE = 'must be the "next" of a page';

const pagingFields = {
  limit: z.coerce
    .number(LIMIT_RULE)
    .pipe(z.int(LIMIT_RULE).min(1).max(MAX_LIMIT))
    .default(DEFAULT_LIMIT)
    .meta({ type: 'integer', minimum: 1, maximum: MAX_LIMIT, default: DEFAULT_LIMIT }),
  cursor: z
    .string()
    .refine(
      (cursor) =>
        decodeCursor(cursor).split(TENANT_SEPARATOR).every(isName) && encodeCursor(decodeCursor(cursor)) === cursor,
      CURSOR_RULE,
    )
    .transform(decodeCursor)
    .describe('The `next` of the page before.')
    .optional(),
};

export type Paging = z.output<z.ZodObject<typeof pagingFields>>;

/** How a list is sorted, and how an item's sort key is encoded in a cursor. */
export interface SortOrder<Item, Key> {
  keyOf(item: Item): Key;
  compare(a: Key, b: Key): number;
  encode(key: Key): string;
  decode(text: string): Key;
}

export function pagedQuery<Shape extends z.ZodRawShape>(
  filters: z.ZodObject<Shape>,
): z.ZodObject<Shape & typeof pagingFields, z.core.$strict> {
  return object({ ...filters.shape, ...pagingFields });
}

export function nameOrder<Item>(keyOf: (item: Item) => string): SortOrder<Item, string> {
  return { keyOf, compare: compareAsUtf8, encode: String, decode: String };
}

/** Unsorted items, of which those that match are listed. */
export interface Selection<Item> {
  readonly items: Iterable<Item>;
  /** It is asked only about the items that could be on the page. */
  readonly matches?: (item: Item) => boolean;
}

/** The first items in order, and whether there are more. It is a partial sort, which keeps at most twice the limit. */
export function* firstInOrder<Item>(
  { items, matches }: Selection<Item>,
  limit: number,
  compare: (a: Item, b: Item) => number,
): Steps<{ first: Item[]; hasMore: boolean }> {
  const first: Item[] = [];
  const trim = (): Item[] => first.sort(compare).splice(limit);
  let firstExcluded: Item | undefined;
  for (const item of items) {
    yield;
    if ((firstExcluded && compare(item, firstExcluded) > 0) || matches?.(item) === false) continue;
    if (first.push(item) > 2 * limit) [firstExcluded] = trim();
  }
  return { first, hasMore: trim().length > 0 || firstExcluded !== undefined };
}

export function* paginate<Item, Key, Document>(
  { items, matches }: Selection<Item>,
  { limit, cursor }: Paging,
  { keyOf, compare, encode, decode }: SortOrder<NoInfer<Item>, Key>,
  toDocument: (item: Item) => Document,
): Steps<Page<Document>> {
  const after = cursor === undefined ? undefined : decode(cursor);
  type Keyed = { readonly item: Item; readonly key: Key };
  // A key is read once, because it may be costly, and may change between the steps.
  function* keyed(): Iterable<Keyed> {
    for (const item of items) yield { item, key: keyOf(item) };
  }
  const isDue = ({ item, key }: Keyed): boolean =>
    (after === undefined || compare(key, after) > 0) && matches?.(item) !== false;
  const { first, hasMore } = yield* firstInOrder({ items: keyed(), matches: isDue }, limit, (a, b) =>
    compare(a.key, b.key),
  );
  const documents: Document[] = [];
  for (const { item } of first) {
    documents.push(toDocument(item));
    yield;
  }
  return { items: documents, next: hasMore ? encodeCursor(encode((first.at(-1) as Keyed).key)) : null };
}

export function invalidCursor(): HttpError {
  return new HttpError(400, 'invalid', `cursor: ${CURSOR_RULE}`);
}

export function encodeCursor(name: string): string {
  return Buffer.from(name).toString('base64url');
}

function decodeCursor(cursor: string): string {
  return Buffer.from(cursor, 'base64url').toString();
}
