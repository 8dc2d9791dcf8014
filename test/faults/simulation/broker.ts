import type { Clock } from '@berth/base';
import { COMMIT_KEY } from '@berth/state';
import { type LogRecord, type LogSlice, MemoryLog } from '@berth/transport';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';
import type { FaultInjector } from './fault-injector.ts';

/**
 * The log that all simulated processes share. It adds the Kafka behaviours that the in-process log lacks: compaction at
 * any point, duplicates and partial fetches.
 */
export class SimulatedBroker {
  readonly log: MemoryLog;
  readonly #injector: FaultInjector;
  readonly #compactedAway = new Set<number>();
  #compactedUpTo = 0;

  constructor(injector: FaultInjector, clock: Clock) {
    this.#injector = injector;
    this.log = new MemoryLog({ clock, partitions: injector.rng.between(2, 4) });
  }

  /** Compacts the ledger up to a random offset, which may be inside a transaction. Tombstones are kept. */
  async compact(): Promise<void> {
    const records = await readToEnd(this.log, at('ledger', 0));
    this.#compactedUpTo = this.#injector.rng.between(this.#compactedUpTo, records.length);
    const latest = new Map<string, number>();
    for (const { key, offset } of records.slice(0, this.#compactedUpTo)) {
      const superseded = latest.get(String(key));
      if (superseded !== undefined) this.#compactedAway.add(superseded);
      latest.set(String(key), offset);
    }
  }

  /** Appends some old claims again, as a retrying producer would. */
  async redeliverClaims(): Promise<void> {
    const { rng } = this.#injector;
    const claims = await readToEnd(this.log, at('claims', 0));
    const first = rng.between(0, claims.length);
    const run = claims.slice(first, first + rng.between(1, 8));
    await this.log.append(run.map(({ key, value }) => ({ topic: 'claims', key, value })));
  }

  /** Returns a slice as a real fetch might: compacted, and sometimes cut short. */
  asFetched(slice: LogSlice): LogSlice {
    const { rng } = this.#injector;
    const isLedger = slice.topic === 'ledger';
    const records = slice.records.filter(({ offset }) => !(isLedger && this.#compactedAway.has(offset)));
    const upTo = (last: LogRecord, caughtUp: boolean): LogSlice => ({
      ...slice,
      records: records.filter(({ offset }) => offset <= last.offset),
      next: last.offset + 1,
      caughtUp,
    });
    const earlier = records.slice(0, -1);
    if (earlier.length > 0 && this.#injector.shouldInject('short fetch')) return upTo(rng.pick(earlier), false);
    // Imitates the last stable offset: later transactions count in the high watermark, but can't be read yet.
    const commits = earlier.filter(
      ({ key, offset }) => isLedger && offset >= this.#compactedUpTo && String(key) === COMMIT_KEY,
    );
    if (commits.length > 0 && this.#injector.shouldInject('trailing ledger')) return upTo(rng.pick(commits), true);
    return { ...slice, records };
  }
}
