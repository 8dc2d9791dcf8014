import { isName, type Page } from '@berth/api';
import { object } from '@berth/api/fields';
import { byQueueOrder, type QueueRank } from '@berth/state';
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
    .refine((cursor) => isName(decodeCursor(cursor)) && encodeCursor(decodeCursor(cursor)) === cursor, CURSOR_RULE)
    .transform(decodeCursor)
    .describe('The `next` of the page before.')
    .optional(),
};

export type Paging = z.output<z.ZodObject<typeof pagingFields>>;

/** How a list is sorted, and how an item's sort key is encoded in a cursor. */
interface SortOrder<Item, Key> {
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

export const BY_NAME = nameOrder<{ readonly name: string }>(({ name }) => name);

export const QUEUE_ORDER: SortOrder<{ readonly rank: QueueRank }, QueueRank> = {
  keyOf: ({ rank }) => rank,
  compare: byQueueOrder,
  encode: ({ priority, arrival, instance }) => `${priority} ${arrival} ${instance}`,
  decode(text) {
    if (!/^-?\d+ \d+ \d+$/.test(text)) throw new HttpError(400, 'invalid', `cursor: ${CURSOR_RULE}`);
    const [priority, arrival, instance] = text.split(' ').map(Number) as [number, number, number];
    return { priority, arrival, instance };
  },
};

/** Returns one page of unsorted items. It is a partial sort, which keeps at most twice the page size. */
export function paginate<Item, Key, Document>(
  items: readonly Item[],
  { limit, cursor }: Paging,
  { keyOf, compare, encode, decode }: SortOrder<NoInfer<Item>, Key>,
  toDocument: (item: Item) => Document,
): Page<Document> {
  const after = cursor === undefined ? undefined : decode(cursor);
  const page: Item[] = [];
  const trim = (): Item[] => page.sort((a, b) => compare(keyOf(a), keyOf(b))).splice(limit);
  let firstExcluded: Item | undefined;
  for (const item of items) {
    if (after !== undefined && compare(keyOf(item), after) <= 0) continue;
    if (firstExcluded && compare(keyOf(item), keyOf(firstExcluded)) > 0) continue;
    if (page.push(item) > 2 * limit) [firstExcluded] = trim();
  }
  const hasMore = trim().length > 0 || firstExcluded !== undefined;
  return { items: page.map(toDocument), next: hasMore ? encodeCursor(encode(keyOf(page.at(-1) as Item))) : null };
}

export function encodeCursor(name: string): string {
  return Buffer.from(name).toString('base64url');
}

function decodeCursor(cursor: string): string {
  return Buffer.from(cursor, 'base64url').toString();
}
