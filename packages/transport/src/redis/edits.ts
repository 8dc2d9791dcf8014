import { getOrInsert } from '@berth/base';
import { VIEW_LISTS, type ViewRow } from '../view/view.ts';
import { keyIndex } from './keys.ts';

/** Lua's `unpack` fails at about 8,000 values. This limit is even, so that pairs are never split. */
const MAX_ARGUMENTS = 2000;

/**
 * Encodes rows as arguments of the write script: a few large commands, so that Lua does no work for each row. Each
 * command's arguments are one string, which costs both the client and Redis much less than many.
 */
export function encodeEdits(rows: readonly ViewRow[]): string[] {
  // Keep only the last row for each key, because grouping edits by command loses their order.
  const tables = new Map<ViewRow['table'], Map<string, string | null>>();
  for (const { table, key, value } of rows) getOrInsert(tables, table, () => new Map()).set(key, value);
  const edits: string[] = [];
  for (const [table, changes] of tables) {
    const isList = VIEW_LISTS.some((list) => list === table);
    const pairs: string[] = [];
    const removed: string[] = [];
    changes.forEach((value, key) => {
      if (value === null) removed.push(key);
      else if (isList) pairs.push('0', key);
      else pairs.push(key, value);
    });
    append(edits, isList ? 'ZADD' : 'HSET', keyIndex(table), pairs);
    append(edits, isList ? 'ZREM' : 'HDEL', keyIndex(table), removed);
  }
  return edits;
}

function append(edits: string[], command: string, index: number, values: readonly string[]): void {
  for (let start = 0; start < values.length; start += MAX_ARGUMENTS) {
    const part = values.slice(start, start + MAX_ARGUMENTS);
    // The empty last item ends the one before it with NUL too.
    edits.push(command, String(index), String(part.length), part.concat('').join('\0'));
  }
}
