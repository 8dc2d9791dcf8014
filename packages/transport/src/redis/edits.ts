import { groupBy } from '@berth/base';
import type { ViewRow } from '../view/view.ts';
import { orderIndex, rowsIndex } from './keys.ts';
import { MAX_ARGUMENTS } from './scripts.ts';

/** Encodes rows as arguments of the write script: a few large commands, so that Lua does no work for each row. */
export function encodeEdits(rows: readonly ViewRow[]): string[] {
  const edits: string[] = [];
  for (const [table, ofTable] of groupBy(rows, (row) => row.table)) {
    // Keep only the last row for each key, because grouping edits by command loses their order.
    const changes = new Map<string, string | null>();
    for (const { key, value } of ofTable) changes.set(key, value);
    const pairs: string[] = [];
    const removed: string[] = [];
    for (const [key, value] of changes) {
      if (value === null) removed.push(key);
      else pairs.push(key, value);
    }
    append(edits, 'HSET', rowsIndex(table), pairs);
    append(edits, 'HDEL', rowsIndex(table), removed);
    if (table === 'providers' || table === 'workloads') {
      const scoredKeys: string[] = [];
      for (const [key, value] of changes) if (value !== null) scoredKeys.push('0', key);
      append(edits, 'ZADD', orderIndex(table), scoredKeys);
      append(edits, 'ZREM', orderIndex(table), removed);
    }
  }
  return edits;
}

function append(edits: string[], command: string, keyIndex: number, values: readonly string[]): void {
  for (let start = 0; start < values.length; start += MAX_ARGUMENTS) {
    const part = values.slice(start, start + MAX_ARGUMENTS);
    edits.push(command, String(keyIndex), String(part.length), ...part);
  }
}
