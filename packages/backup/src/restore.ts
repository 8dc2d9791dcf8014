import { COMMIT_KEY, type Commit, type Entity, entityKey, STATE_INPUTS } from '@berth/contracts';
import { ledgerRecord } from '@berth/ledger';
import type { Log, OutgoingRecord } from '@berth/log';
import { type Context, FatalError, randomId } from '@berth/runtime';
import { commitIn, latestRecords, type Records, type Snapshot } from './snapshot.ts';

/** A large state would outlast one transaction's timeout. */
const CHARACTERS_PER_TRANSACTION = 2_000_000;
/** Far more than a cell can issue, so ids that start from the time are ahead of any that an older cell gave out. */
const CLAIMS_PER_MS = 1000;

/**
 * Writes a snapshot into a cell that has no state. The first record is a commit that says `restoring`, on which no
 * service starts, and the last replaces it. So a restore that is cut short is never served, and can be run again.
 */
export async function restoreSnapshot(snapshot: Snapshot, log: Log, context: Context): Promise<void> {
  // A new writer fences the last one, so a cell that is in use is refused before that, too.
  await leftoversIn(log, context);
  const writer = await log.writer();
  try {
    const leftovers = await leftoversIn(log, context);
    const marker = commitIn(leftovers) ?? newMarker(context);
    if (!leftovers.delete(COMMIT_KEY)) await writer.commit([ledgerRecord(COMMIT_KEY, marker)]);
    const entities = [
      ...snapshot.entities.filter(({ type }) => type !== 'window'),
      ...(await newWindows(log)),
    ];
    const records = [
      ...Array.from(leftovers.keys(), (key) => ledgerRecord(key, undefined)),
      ...entities.map((entity) => ledgerRecord(entityKey(entity), entity)),
    ];
    for (const transaction of transactionsOf(records)) {
      context.signal.throwIfAborted();
      await writer.commit(transaction);
    }
    const commit = successorOf(snapshot.commit, marker.ledger, await newPositions(log), context.clock.now());
    await writer.commit([ledgerRecord(COMMIT_KEY, commit)]);
  } finally {
    await writer.close();
  }
}

/** What an unfinished restore wrote. Anything else in the ledger is refused. */
async function leftoversIn(log: Log, { signal }: Context): Promise<Records> {
  const records = await latestRecords(log, signal);
  if (records.size === 0 || commitIn(records)?.restoring) return records;
  throw new FatalError(
    'it has state; restore into a new cell or data folder, before its services first start',
  );
}

function newMarker(context: Context): Commit {
  const positions = { reports: 0, commands: 0, claims: 0 };
  const counters = { sequence: 0, time: 0, changes: 0, claimsIssued: 0, arrivals: 0 };
  return { type: 'commit', ledger: randomId(context), ...counters, positions, restoring: true };
}

// Whatever the input topics hold was meant for another state, and may have taken effect there. It is not read.
async function newWindows(log: Log): Promise<Entity[]> {
  const ends = await log.ends('requests');
  return ends.flatMap((floor, partition) =>
    floor > 0 ? { type: 'window', partition, floor, settled: [] } : [],
  );
}

async function newPositions(log: Log): Promise<Commit['positions']> {
  const ends = STATE_INPUTS.map(async (topic) => [topic, (await log.ends(topic))[0] ?? 0]);
  return Object.fromEntries(await Promise.all(ends));
}

/** The old cell may have gone on after the backup, so its count of claims is not enough to keep ids unique. */
function successorOf(old: Commit, ledger: string, positions: Commit['positions'], now: number): Commit {
  const time = Math.max(old.time, now);
  const claimsIssued = Math.max(old.claimsIssued, time * CLAIMS_PER_MS);
  return { ...old, ledger, sequence: old.sequence + 1, time, changes: 0, positions, claimsIssued };
}

function* transactionsOf(records: readonly OutgoingRecord[]): Iterable<OutgoingRecord[]> {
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
