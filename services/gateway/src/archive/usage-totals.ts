import type { UsageDocument, UsageFilters } from '@berth/api';
import { getOrInsert, type Steps } from '@berth/base';
import type { UsageLine } from '@berth/state';
import { compareAsUtf8 } from '@berth/transport';
import type { Block } from './block-file.ts';
import type { Archive } from './topic-copy.ts';

const HOUR_MS = 3_600_000;

/** One tenant's use of one class: `total` in amount-milliseconds until `time`, and `level` since then. */
interface Series {
  /** One that is dropped and comes back has another, and starts at 0 again. */
  readonly firstTime: number;
  level: bigint;
  total: bigint;
  time: number;
}

interface Summary {
  readonly start?: number;
  readonly series: ReadonlyArray<[key: string, level: string, total: string, time: number, firstTime: number]>;
}

/** The running totals at one point of the topic. They are whole numbers, so no error adds up. */
class Totals {
  /** The time of the first reset. Before it, not all levels are known. */
  start: number | undefined;
  /** By tenant and class, with a line break between them. */
  readonly series = new Map<string, Series>();

  /** The totals after the block's lines up to `until`. */
  constructor(block: Block | undefined, until = Number.POSITIVE_INFINITY) {
    if (!block) return;
    const { start, series }: Summary = JSON.parse(block.summary().toString());
    this.start = start;
    for (const [key, level, total, time, firstTime] of series)
      this.series.set(key, { firstTime, level: BigInt(level), total: BigInt(total), time });
    for (const text of block.lines().toString().trimEnd().split('\n')) {
      const line: UsageLine = JSON.parse(text);
      if (line.time > until) break;
      this.#apply(line);
    }
  }

  #apply({ time, reset, levels }: UsageLine): void {
    const set = (series: Series, level: bigint): unknown =>
      Object.assign(series, { total: totalAt(time, series), level, time });
    if (reset) {
      this.start ??= time;
      for (const series of this.series.values()) if (series.level > 0) set(series, 0n);
    }
    for (const [tenant, resourceClass, amount] of levels)
      set(
        getOrInsert(this.series, `${tenant}\n${resourceClass}`, () => ({
          firstTime: time,
          level: 0n,
          total: 0n,
          time,
        })),
        BigInt(amount),
      );
  }
}

function totalAt(time: number, series: Series | undefined): bigint {
  return series ? series.total + series.level * BigInt(time - series.time) : 0n;
}

/** A block's summary is the totals before it, without the series that ended before anything that can be asked for. */
export function summarizeUsage(_lines: Buffer, previous: Block | undefined, since: number): Buffer {
  const { start, series } = new Totals(previous);
  const kept = [...series].filter(([, { level, time }]) => level > 0 || time >= since);
  const summary: Summary = {
    start,
    series: kept.map(([key, { level, total, time, firstTime }]) => [
      key,
      String(level),
      String(total),
      time,
      firstTime,
    ]),
  };
  return Buffer.from(JSON.stringify(summary));
}

/** Exact to the millisecond, from two blocks whatever the period. */
export function* usageBetween({ blocks, since }: Archive, filters: UsageFilters, now: number): Steps<UsageDocument> {
  const totalsAt = (time: number): Totals =>
    new Totals(
      blocks.findLast(({ from }) => from <= time),
      time,
    );
  const latest = Math.max(now, blocks.at(-1)?.to ?? now);
  const to = Math.min(latest, filters.to === undefined ? latest : Date.parse(filters.to));
  const atEnd = totalsAt(to);
  yield;
  const from = Math.min(
    to,
    Math.max(since, atEnd.start ?? to, filters.from === undefined ? 0 : Date.parse(filters.from)),
  );
  const atStart = totalsAt(from);
  const items: Array<UsageDocument['items'][number]> = [];
  for (const key of [...atEnd.series.keys()].sort(compareAsUtf8)) {
    yield;
    const [tenant, resourceClass] = key.split('\n') as [string, string];
    const [earlier, later] = [atStart.series.get(key), atEnd.series.get(key)];
    const total = totalAt(to, later) - (earlier?.firstTime === later?.firstTime ? totalAt(from, earlier) : 0n);
    if (total > 0 && tenant === (filters.tenant ?? tenant))
      items.push({ tenant: tenant || undefined, class: resourceClass, hours: Number(total) / HOUR_MS });
  }
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString(), items };
}
