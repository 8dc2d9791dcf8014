import type { ViewRow, ViewTable } from '../view/view.ts';
import { orderIndex, rowsIndex } from './keys.ts';
import { MAX_ARGUMENTS } from './scripts.ts';

type Changes = Map<string, string | null>;

/** Encodes rows as arguments of the write script: a few large commands, so that Lua does no work for each row. */
export function encodeEdits(rows: readonly ViewRow[]): string[] {
  const edits: string[] = [];
  for (const [table, changes] of lastChanges(rows)) {
    const pairs: string[] = [];
    const removed: string[] = [];
    for (const [key, value] of changes) {
      if (value === null) removed.push(key);
      else pairs.push(key, value);
    }
    append(edits, 'HSET', rowsIndex(table), pairs);
    append(edits, 'HDEL', rowsIndex(table), removed);
    if (table === 'providers' || table === 'workloads') {
      append(edits, 'ZADD', orderIndex(table), scoredKeys(changes));
      append(edits, 'ZREM', orderIndex(table), removed);
    }
  }
  return edits;
}

/** Keeps only the last row for each key, because grouping edits by command loses their order. */
function lastChanges(rows: readonly ViewRow[]): Map<ViewTable, Changes> {
  const tables = new Map<ViewTable, Changes>();
  for (const { table, key, value } of rows) {
    const changes = tables.get(table);
    if (changes === undefined) tables.set(table, new Map([[key, value]]));
    else changes.set(key, value);
  }
  return tables;
}

function scoredKeys(changes: Changes): string[] {
  const scored: string[] = [];
  for (const [key, value] of changes) {
    if (value !== null) scored.push('0', key);
  }
  return scored;
}

function append(edits: string[], command: string, keyIndex: number, values: readonly string[]): void {
  for (let start = 0; start < values.length; start += MAX_ARGUMENTS) {
    const part = values.slice(start, start + MAX_ARGUMENTS);
    edits.push(command, String(keyIndex), String(part.length), ...part);
  }
}
