import type { Log, LogRecord } from '@berth/transport';
import type { Commit } from '../formats/commit.ts';
import { COMMIT_KEY } from '../formats/keys.ts';
import { decodeLedgerValue } from '../formats/ledger-records.ts';

/** A commit record and, on Kafka, its transaction's marker. */
const FIRST_LENGTH = 2;
const GROWTH = 16;

/** The last commit that can be read now. Only an open or an aborted transaction makes it read more than one record. */
export async function readLastCommit(log: Log, signal: AbortSignal): Promise<Commit | undefined> {
  const [end = 0] = await log.endOffsets('ledger');
  const reader = log.reader();
  try {
    for (let length = FIRST_LENGTH, start = end; start > 0; length *= GROWTH) {
      start = Math.max(0, end - length);
      let found: LogRecord | undefined;
      for (let [offset, isDone] = [start, false]; !isDone; ) {
        const [slice] = await reader.poll([{ topic: 'ledger', partition: 0, offset }], 0, signal);
        found = slice?.records.findLast(({ key }) => key?.toString() === COMMIT_KEY) ?? found;
        offset = slice?.next ?? offset;
        isDone = slice?.caughtUp || (found !== undefined && offset >= end);
      }
      if (found) return decodeLedgerValue(String(found.value)) as Commit;
    }
    return undefined;
  } finally {
    await reader.close();
  }
}
