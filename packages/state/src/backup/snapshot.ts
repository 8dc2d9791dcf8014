import { FatalError } from '@berth/base';
import type { Log } from '@berth/transport';
import type { Commit } from '../formats/commit.ts';
import type { Entity } from '../formats/entities.ts';
import { COMMIT_KEY } from '../formats/keys.ts';
import { decodeLedgerValue } from '../formats/ledger-records.ts';

const POLL_MS = 200;

/** A cell's state at one commit. */
export interface Snapshot {
  readonly entities: readonly Entity[];
  readonly commit: Commit;
}

/** The snapshot includes everything that was answered before the call. The cell may keep running meanwhile. */
export async function takeSnapshot(log: Log, signal: AbortSignal): Promise<Snapshot> {
  const records = await latestRecords(log, signal);
  const commit = commitIn(records);
  if (!commit) throw new FatalError('it has no state');
  if (commit.restoring) throw new FatalError('a restore into it has not finished');
  records.delete(COMMIT_KEY);
  return { entities: [...records.values()] as Entity[], commit };
}

export type RecordsByKey = Map<string, Entity | Commit>;

export function commitIn(records: RecordsByKey): Commit | undefined {
  return records.get(COMMIT_KEY) as Commit | undefined;
}

/** The latest value of each ledger key. With one writer, the readable part always ends between transactions. */
export async function latestRecords(log: Log, signal: AbortSignal): Promise<RecordsByKey> {
  const [end = 0] = await log.endOffsets('ledger');
  const records: RecordsByKey = new Map();
  const reader = log.reader();
  try {
    for (let offset = 0, caughtUp = true; offset < end || !caughtUp; ) {
      const [slice] = await reader.poll([{ topic: 'ledger', partition: 0, offset }], POLL_MS, signal);
      if (!slice) continue;
      for (const { key, value } of slice.records) {
        if (value === null) records.delete(String(key));
        else records.set(String(key), decodeLedgerValue(value.toString()));
      }
      [offset, caughtUp] = [slice.next, slice.caughtUp];
    }
    return records;
  } finally {
    await reader.close();
  }
}
