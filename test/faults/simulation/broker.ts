import { COMMIT_KEY } from '@berth/contracts';
import { type LogRecord, MemoryLog, type Slice } from '@berth/log';
import type { Clock } from '@berth/runtime';
import { at, readToEnd } from '../../../packages/log/src/reading.fixture.ts';
import type { Weather } from './weather.ts';

/** The log that all processes share, with those of Kafka's habits that the in-process log lacks. */
export class Broker {
  readonly log: MemoryLog;
  readonly #weather: Weather;
  readonly #compactedAway = new Set<number>();
  #compactedUpTo = 0;

  constructor(weather: Weather, clock: Clock) {
    this.#weather = weather;
    this.log = new MemoryLog({ clock, partitions: weather.dice.between(2, 4) });
  }

  /** It may stop inside a transaction, and keeps the tombstones. */
  async compact(): Promise<void> {
    const records = await readToEnd(this.log, at('ledger', 0));
    this.#compactedUpTo = this.#weather.dice.between(this.#compactedUpTo, records.length);
    const latest = new Map<string, number>();
    for (const { key, offset } of records.slice(0, this.#compactedUpTo)) {
      const superseded = latest.get(String(key));
      if (superseded !== undefined) this.#compactedAway.add(superseded);
      latest.set(String(key), offset);
    }
  }

  /** Appends a run of old claims once more, as a producer that retries would. */
  async redeliverClaims(): Promise<void> {
    const { dice } = this.#weather;
    const claims = await readToEnd(this.log, at('claims', 0));
    const first = dice.between(0, claims.length);
    const run = claims.slice(first, first + dice.between(1, 8));
    await this.log.append(run.map(({ key, value }) => ({ topic: 'claims', key, value })));
  }

  /** A slice as a fetch may give it. */
  serve(whole: Slice): Slice {
    const { dice } = this.#weather;
    const isLedger = whole.topic === 'ledger';
    const records = whole.records.filter(({ offset }) => !(isLedger && this.#compactedAway.has(offset)));
    const upTo = (last: LogRecord, caughtUp: boolean): Slice => ({
      ...whole,
      records: records.filter(({ offset }) => offset <= last.offset),
      next: last.offset + 1,
      caughtUp,
    });
    const earlier = records.slice(0, -1);
    if (earlier.length > 0 && this.#weather.strikes('short fetch')) return upTo(dice.pick(earlier), false);
    // The last stable offset: later transactions count in the high watermark, and can't be read yet.
    const commits = earlier.filter(
      ({ key, offset }) => isLedger && offset >= this.#compactedUpTo && String(key) === COMMIT_KEY,
    );
    if (commits.length > 0 && this.#weather.strikes('trailing ledger')) return upTo(dice.pick(commits), true);
    return { ...whole, records };
  }
}
