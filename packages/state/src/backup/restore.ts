import { type Context, FatalError, randomId } from '@berth/base';
import type { Log, OutgoingRecord } from '@berth/transport';
import { type Commit, STATE_INPUTS } from '../formats/commit.ts';
import type { Entity } from '../formats/entities.ts';
import { COMMIT_KEY, entityKey } from '../formats/keys.ts';
import { ledgerRecord } from '../formats/ledger-records.ts';
import { commitIn, latestRecords, type RecordsByKey, type Snapshot } from './snapshot.ts';

/** Writing a large state in one transaction would exceed the transaction timeout. */
const CHARACTERS_PER_TRANSACTION = 2_000_000;
/**
 * Claim ids restart at the time multiplied by this. It is far more than a cell can issue per millisecond, so the new
 * ids are above any that the old cell issued.
 */
const CLAIM_IDS_PER_MS = 1000;

/**
 * Writes a snapshot into a cell that has no state. The first record is a commit marked `restoring`, on which services
 * refuse to start, and the last record replaces that commit. An interrupted restore is therefore never served, and can
 * be run again.
 */
export async function restoreSnapshot(snapshot: Snapshot, log: Log, context: Context): Promise<void> {
  // Opening a writer fences the current one, so check first that the cell is not in use.
  await readUnfinishedRestore(log, context);
  const writer = await log.writer();
  try {
    const leftovers = await readUnfinishedRestore(log, context);
    const marker = commitIn(leftovers) ?? restoringCommit(context);
    if (!leftovers.delete(COMMIT_KEY)) await writer.commit([ledgerRecord(COMMIT_KEY, marker)]);
    const entities = [...snapshot.entities.filter(({ type }) => type !== 'window'), ...(await windowsAtEnd(log))];
    const records = [
      ...Array.from(leftovers.keys(), (key) => ledgerRecord(key, undefined)),
      ...entities.map((entity) => ledgerRecord(entityKey(entity), entity)),
    ];
    for (const transaction of splitIntoTransactions(records)) {
      context.signal.throwIfAborted();
      await writer.commit(transaction);
    }
    const positions = await positionsAtEnd(log);
    const commit = finalCommit(snapshot.commit, marker.ledger, positions, context.clock.now());
    await writer.commit([ledgerRecord(COMMIT_KEY, commit)]);
  } finally {
    await writer.close();
  }
}

/** Returns the records that an interrupted restore left behind. Throws if the ledger holds anything else. */
async function readUnfinishedRestore(log: Log, { signal }: Context): Promise<RecordsByKey> {
  const records = await latestRecords(log, signal);
  if (records.size === 0 || commitIn(records)?.restoring) return records;
  throw new FatalError('it has state; restore into a new cell or data folder, before its services first start');
}

function restoringCommit(context: Context): Commit {
  const positions = { reports: 0, commands: 0, claims: 0 };
  const counters = { sequence: 0, time: 0, changes: 0, claimsIssued: 0, arrivals: 0 };
  return { type: 'commit', ledger: randomId(context), ...counters, positions, restoring: true };
}

// These two make the restored cell start reading at the end of every input topic. Messages that are already there
// were meant for another state, and may have taken effect in it.
async function windowsAtEnd(log: Log): Promise<Entity[]> {
  const ends = await log.endOffsets('requests');
  return ends.flatMap((floor, partition) => (floor > 0 ? { type: 'window', partition, floor, settled: [] } : []));
}

async function positionsAtEnd(log: Log): Promise<Commit['positions']> {
  const ends = STATE_INPUTS.map(async (topic) => [topic, (await log.endOffsets(topic))[0] ?? 0]);
  return Object.fromEntries(await Promise.all(ends));
}

/** The old cell may have kept running after the backup, so continuing from its `claimsIssued` could reuse claim ids. */
function finalCommit(old: Commit, ledger: string, positions: Commit['positions'], now: number): Commit {
  const time = Math.max(old.time, now);
  const claimsIssued = Math.max(old.claimsIssued, time * CLAIM_IDS_PER_MS);
  const { snapshot: _, entities: __, ...kept } = old;
  return { ...kept, ledger, sequence: old.sequence + 1, time, changes: 0, positions, claimsIssued };
}

function* splitIntoTransactions(records: readonly OutgoingRecord[]): Iterable<OutgoingRecord[]> {
  let transaction: OutgoingRecord[] = [];
  let characters = 0;
  for (const record of records) {
    transaction.push(record);
    characters += (record.key?.length ?? 0) + (record.value?.length ?? 0);
    if (characters < CHARACTERS_PER_TRANSACTION) continue;
    yield transaction;
    [transaction, characters] = [[], 0];
  }
  if (transaction.length > 0) yield transaction;
}
