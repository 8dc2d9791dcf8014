import type { ListedTable, ViewTable } from '../view/view.ts';

/** A cell's keys, in the order in which every script receives them. */
const KEYS = [
  // A hash with the fields of ViewHead, and `keys`: how many of these keys existed after the last write.
  'head',
  // Hashes that map a row's key to its value.
  'entities',
  'providers',
  'workloads',
  'assignments',
  'roots',
  'usage',
  // Sorted sets: the keys of a table's rows, all with score 0, so that they are in byte order.
  'providers:order',
  'workloads:order',
] as const;

/** The braces are a hash tag, which keeps a cell in one slot of a Redis Cluster. */
function prefix(cell: string): string {
  return `berth:{${cell}}`;
}

export function keyNames(cell: string): string[] {
  return KEYS.map((key) => `${prefix(cell)}:${key}`);
}

export function noticeChannel(cell: string): string {
  return `${prefix(cell)}:notices`;
}

/** The index of a table's hash in a script's KEYS. Lua counts from 1. */
export function rowsIndex(table: ViewTable): number {
  return KEYS.indexOf(table) + 1;
}

/** The index of a table's sorted set in a script's KEYS. */
export function orderIndex(table: ListedTable): number {
  return KEYS.indexOf(`${table}:order`) + 1;
}
