import { isName, objectSchema, type Page } from '@berth/contracts';
import { inLine, type Rank } from '@berth/fleet';
import { compareAsUtf8 } from '@berth/view';
import { z } from 'zod';
import { HttpError } from './http-error.ts';

const DEFAULT_LIMIT = 100;
export const HIGHEST_LIMIT = 1000;
const LIMIT_RULE = `must be a whole number from 1 to ${HIGHEST_LIMIT}`;
const CURSOR_RULE = 'must be the "next" of a page';

const pagingFields = {
  limit: z.coerce
    .number(LIMIT_RULE)
    .pipe(z.int(LIMIT_RULE).min(1).max(HIGHEST_LIMIT))
    .default(DEFAULT_LIMIT)
    .meta({ type: 'integer', minimum: 1, maximum: HIGHEST_LIMIT, default: DEFAULT_LIMIT }),
  cursor: z
    .string()
    .refine((cursor) => isName(nameIn(cursor)) && cursorAt(nameIn(cursor)) === cursor, CURSOR_RULE)
    .transform(nameIn)
    .describe('The `next` of the page before.')
    .optional(),
};

export type Paging = z.output<z.ZodObject<typeof pagingFields>>;

/** How a list is sorted, and how an item's place in it is written in a cursor. */
interface Order<Item, Key> {
  keyOf(item: Item): Key;
  compare(a: Key, b: Key): number;
  write(key: Key): string;
  read(text: string): Key;
}

export function pagedQuery<Shape extends z.ZodRawShape>(
  filters: z.ZodObject<Shape>,
): z.ZodObject<Shape & typeof pagingFields, z.core.$strict> {
  return objectSchema({ ...filters.shape, ...pagingFields });
}

export function byName<Item>(keyOf: (item: Item) => string): Order<Item, string> {
  return { keyOf, compare: compareAsUtf8, write: String, read: String };
}

export const BY_RANK: Order<{ readonly rank: Rank }, Rank> = {
  keyOf: ({ rank }) => rank,
  compare: inLine,
  write: ({ priority, arrival, instance }) => `${priority} ${arrival} ${instance}`,
  read(text) {
    if (!/^-?\d+ \d+ \d+$/.test(text)) throw new HttpError(400, 'invalid', `cursor: ${CURSOR_RULE}`);
    const [priority, arrival, instance] = text.split(' ').map(Number) as [number, number, number];
    return { priority, arrival, instance };
  },
};

/** One page of items that come in any order. It sorts only those that might be on it. */
export function pageAmong<Item, Key, Shown>(
  items: readonly Item[],
  { limit, cursor }: Paging,
  { keyOf, compare, write, read }: Order<NoInfer<Item>, Key>,
  show: (item: Item) => Shown,
): Page<Shown> {
  const after = cursor === undefined ? undefined : read(cursor);
  const first: Item[] = [];
  const trim = (): Item[] => first.sort((a, b) => compare(keyOf(a), keyOf(b))).splice(limit);
  let leftOff: Item | undefined;
  for (const item of items) {
    if (after !== undefined && compare(keyOf(item), after) <= 0) continue;
    if (leftOff && compare(keyOf(item), keyOf(leftOff)) > 0) continue;
    if (first.push(item) > 2 * limit) [leftOff] = trim();
  }
  const hasMore = trim().length > 0 || leftOff !== undefined;
  return { items: first.map(show), next: hasMore ? cursorAt(write(keyOf(first.at(-1) as Item))) : null };
}

export function cursorAt(name: string): string {
  return Buffer.from(name).toString('base64url');
}

function nameIn(cursor: string): string {
  return Buffer.from(cursor, 'base64url').toString();
}
