import { VIEW_LISTS, VIEW_TABLES, type ViewList, type ViewTable } from '../view/view.ts';

/**
 * A cell's keys, in the order in which every script receives them. The head is a hash (see scripts.ts), and so is each
 * table. A list is a sorted set whose members all have the score 0, so that they are in byte order.
 */
const KEYS = ['head', ...VIEW_TABLES, ...VIEW_LISTS] as const;

/** Only the view of a format 1 ledger has these. A reset deletes them with the others. */
const FORMER_KEYS = ['entities', 'assignments', 'roots'];

/** The braces are a hash tag, which keeps a cell in one slot of a Redis Cluster. */
function prefix(cell: string): string {
  return `berth:{${cell}}`;
}

export function keyNames(cell: string): string[] {
  return KEYS.map((key) => `${prefix(cell)}:${key}`);
}

export function formerKeyNames(cell: string): string[] {
  return FORMER_KEYS.map((key) => `${prefix(cell)}:${key}`);
}

export function noticeChannel(cell: string): string {
  return `${prefix(cell)}:notices`;
}

/** The index in a script's KEYS. Lua counts from 1. */
export function keyIndex(table: ViewTable | ViewList): number {
  return KEYS.indexOf(table) + 1;
}
