import type { Commit, Entity } from '@berth/contracts';
import { COMMIT_KEY } from '@berth/contracts';
import { decodeValue } from '@berth/ledger';
import type { Log } from '@berth/log';
import { FatalError } from '@berth/runtime';

const POLL_MS = 200;

/** A cell's state at one commit. */
export interface Snapshot {
  readonly entities: readonly Entity[];
  readonly commit: Commit;
}

/** It holds all that was answered before the call. The cell may be at work meanwhile. */
export async function takeSnapshot(log: Log, signal: AbortSignal): Promise<Snapshot> {
  const records = await latestRecords(log, signal);
  const commit = commitIn(records);
  if (!commit) throw new FatalError('it has no state');
  if (commit.restoring) throw new FatalError('a restore into it has not finished');
  records.delete(COMMIT_KEY);
  return { entities: [...records.values()] as Entity[], commit };
}

export type Records = Map<string, Entity | Commit>;

export function commitIn(records: Records): Commit | undefined {
  return records.get(COMMIT_KEY) as Commit | undefined;
}

/** The latest value of each key. There is one writer, so what can be read always ends between two transactions. */
export async function latestRecords(log: Log, signal: AbortSignal): Promise<Records> {
  const [end = 0] = await log.ends('ledger');
  const records: Records = new Map();
  const reader = log.reader();
  try {
    for (let offset = 0, isWhole = true; offset < end || !isWhole; ) {
      const [slice] = await reader.poll([{ topic: 'ledger', partition: 0, offset }], POLL_MS, signal);
      if (!slice) continue;
      for (const { key, value } of slice.records) {
        if (value === null) records.delete(String(key));
        else records.set(String(key), decodeValue(value.toString()));
      }
      [offset, isWhole] = [slice.next, slice.caughtUp];
    }
    return records;
  } finally {
    await reader.close();
  }
}
