import { COMMIT_KEY, type Commit, decodeLedgerValue, isNextCommit } from '@berth/state';
import type { Log, ViewHead } from '@berth/transport';

/** Catching up reads and renders more for each record than a rebuild does, and holds all their keys in memory. */
const MAX_RECORDS = 300_000;
const POLL_MS = 1000;

type Position = Pick<ViewHead, 'ledger' | 'sequence' | 'offset'>;

/**
 * The keys of the ledger's records from the view's commit to a later one. Undefined if the view must be rebuilt
 * instead: its commit is not in this ledger, or is too long ago, or compaction has removed some of what followed.
 */
export async function keysChangedSince(
  head: ViewHead,
  until: Position,
  log: Log,
  signal: AbortSignal,
): Promise<Set<string> | undefined> {
  const records = until.offset - head.offset;
  if (head.ledger !== until.ledger || records < 0 || records > MAX_RECORDS) return undefined;
  const keys = new Set<string>();
  let previous: Commit | undefined;
  let changes = 0;
  const reader = log.reader();
  try {
    for (let offset = head.offset; offset <= until.offset; ) {
      const [slice] = await reader.poll([{ topic: 'ledger', partition: 0, offset }], POLL_MS, signal);
      signal.throwIfAborted();
      for (const record of slice?.records ?? []) {
        const key = String(record.key);
        if (key !== COMMIT_KEY) {
          keys.add(key);
          changes += 1;
          continue;
        }
        const commit = decodeLedgerValue(String(record.value)) as Commit;
        // After Kafka has lost records, another commit may have the same sequence.
        const isHead = record.offset === head.offset && commit.sequence === head.sequence && commit.time === head.time;
        if (previous ? !isNextCommit(previous, commit, changes) : !isHead) return undefined;
        if (commit.sequence === until.sequence) return keys;
        [previous, changes] = [commit, 0];
      }
      offset = slice?.next ?? offset;
    }
    return undefined;
  } finally {
    await reader.close();
  }
}
