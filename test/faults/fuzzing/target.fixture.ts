import { Auditor } from '@berth/audit';
import {
  type DeadLetter,
  formatPosition,
  type Position,
  RECORD_BYTES,
  type Result,
  type Topic,
} from '@berth/contracts';
import type { LogRecord, OutgoingRecord } from '@berth/log';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { at, readToEnd } from '../../../packages/log/src/reading.fixture.ts';

const parsed = <Value>(records: readonly LogRecord[]): Value[] =>
  records.map(({ value }) => JSON.parse(String(value)));

/** A cell that takes raw records, and holds what comes of each to the seventh guarantee. */
export class Target {
  readonly cluster: VirtualCluster;
  readonly auditor = new Auditor();
  readonly #warnings: string[];
  readonly #read = new Map<Topic, number>();

  constructor(cluster: VirtualCluster, warnings: string[]) {
    this.cluster = cluster;
    this.#warnings = warnings;
  }

  static async start(): Promise<Target> {
    const warnings: string[] = [];
    const logger = pino({ level: 'warn' }, { write: (line) => void warnings.push(line.slice(0, 2000)) });
    const cluster = await startVirtualCluster({ logger });
    onTestFinished(() => cluster.stop());
    return new Target(cluster, warnings);
  }

  /** Gives the record's answer, if it got one, and the claims that it led to. */
  async feed(
    record: OutgoingRecord,
  ): Promise<{ answer: Result | undefined; results: Result[]; claims: LogRecord[] }> {
    const [position] = (await this.cluster.log.append([record])) as [Position];
    await this.cluster.advance(0);
    const about = `after ${String(record.value).slice(0, 2000)}`;
    const claims = await this.#news('claims', position);
    const results = parsed<Result>(await this.#news('results'));
    const letters = parsed<DeadLetter>(await this.#news('dead-letters'));
    for (const change of await this.#news('ledger')) this.auditor.take(change);
    const invalid = results.filter((result) => result.status === 'invalid' && result.position);
    expect(
      {
        warnings: this.#warnings,
        violations: this.auditor.violations(),
        letters: letters.map(({ position }) => position),
      },
      about,
    ).toEqual({ warnings: [], violations: [], letters: invalid.map(({ position }) => position) });
    return {
      answer: results.find((result) => result.position === formatPosition(position)),
      results,
      claims,
    };
  }

  async expectToServe(): Promise<void> {
    const next = [
      { type: 'provider.heartbeat', provider: 'nobody' },
      { type: 'aggregate.delete', aggregate: 'nothing' },
      { type: 'release', workload: 'nothing' },
    ];
    const results = await this.cluster.sendTogether(next);
    expect(results.map(({ status }) => status)).toEqual(['refused', 'applied', 'released']);
  }

  /** What Berth has written to a topic since the last call. No broker may find any of it too large. */
  async #news(topic: Topic, fed?: Position): Promise<LogRecord[]> {
    const records = await readToEnd(this.cluster.log, at(topic, this.#read.get(topic)));
    const last = records.at(-1);
    if (last) this.#read.set(topic, last.offset + 1);
    const written = records.filter(({ offset }) => fed?.topic !== topic || fed.offset !== offset);
    for (const { key, value } of written)
      expect((key?.length ?? 0) + (value?.length ?? 0), `a record on ${topic}`).toBeLessThanOrEqual(
        RECORD_BYTES,
      );
    return written;
  }
}
