import { orderIndex, rowsIndex } from './redis-keys.ts';
import { MOST_ARGUMENTS } from './redis-scripts.ts';
import type { Row, Table } from './view.ts';

type Changes = Map<string, string | null>;

/** Rows as the write script's edits: a few large commands, so that Lua does nothing for each row. */
export function encodeEdits(rows: readonly Row[]): string[] {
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

/** Edits are grouped by command, so a key's last row must be its only one. */
function lastChanges(rows: readonly Row[]): Map<Table, Changes> {
  const tables = new Map<Table, Changes>();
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
  for (let start = 0; start < values.length; start += MOST_ARGUMENTS) {
    const part = values.slice(start, start + MOST_ARGUMENTS);
    edits.push(command, String(keyIndex), String(part.length), ...part);
  }
}
