// Writes and reads the topic `snapshots`. A part takes one record or more, and a record's first byte says if more follow.
import { type Context, runInSlices, type Steps } from '@berth/base';
import type { Log, LogRecord } from '@berth/transport';
import { crc32 } from '@node-rs/crc32';
import type { SnapshotPointer } from '../formats/commit.ts';
import { partLoaderFor, partsOf } from './snapshot-parts.ts';
import type { StateStore } from './state-store.ts';

const RECORD_BYTES = 900_000;
const [LAST, CONTINUED] = [0, 1];
const POLL_MS = 1000;

type Location = Pick<SnapshotPointer, 'first' | 'last' | 'checksum'>;

export interface SnapshotSource {
  readonly state: StateStore;
  /** While a step is half done, the state may hold an entity that no ledger record will ever show or remove. */
  readonly isMidStep: () => boolean;
  readonly untilCommit: () => Promise<void>;
}

export async function writeSnapshot(
  source: SnapshotSource,
  slot: number,
  log: Log,
  signal: AbortSignal,
): Promise<Location> {
  let first: number | undefined;
  let [last, checksum, index] = [0, 0, 0];
  const parts = partsOf(source.state);
  for (;;) {
    while (source.isMidStep() && !signal.aborted) await source.untilCommit();
    signal.throwIfAborted();
    const { done, value: part } = parts.next();
    if (done) return { first: first ?? 0, last, checksum };
    for (let start = 0; start < part.length; start += RECORD_BYTES) {
      const end = start + RECORD_BYTES;
      const value = Buffer.concat([Buffer.of(end < part.length ? CONTINUED : LAST), part.subarray(start, end)]);
      const [position] = await log.append([{ topic: 'snapshots', key: `${slot}/${index++}`, value }]);
      last = position?.offset ?? 0;
      first ??= last;
      checksum = crc32(value, checksum);
    }
  }
}

/** Reads a snapshot into an empty state. If it rejects, the state must be discarded. */
export async function readSnapshot(location: Location, state: StateStore, log: Log, context: Context): Promise<void> {
  const reader = log.reader();
  const load = partLoaderFor(state);
  const pieces: Buffer[] = [];
  let checksum = 0;
  function* read(records: readonly LogRecord[]): Steps {
    for (const { value } of records.filter(({ offset }) => offset <= location.last)) {
      checksum = crc32(value ?? '', checksum);
      pieces.push(value?.subarray(1) ?? Buffer.alloc(0));
      if (value?.[0] !== CONTINUED) yield* load(Buffer.concat(pieces.splice(0)));
      yield;
    }
  }
  try {
    for (let offset = location.first; offset <= location.last; ) {
      const [slice] = await reader.poll([{ topic: 'snapshots', partition: 0, offset }], POLL_MS, context.signal);
      if (!slice) continue;
      if (slice.next === offset && slice.caughtUp) break;
      await runInSlices(read(slice.records), context);
      offset = slice.next;
    }
  } finally {
    await reader.close();
  }
  if (checksum !== location.checksum) throw new Error('it is not whole');
}
