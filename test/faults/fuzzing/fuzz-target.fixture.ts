import { type DeadLetter, formatPosition, type Position, RECORD_BYTES, type Result, type Topic } from '@berth/api';
import { Auditor } from '@berth/audit';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import type { LogRecord, OutgoingRecord } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';

const parsed = <Value>(records: readonly LogRecord[]): Value[] => records.map(({ value }) => JSON.parse(String(value)));

/**
 * A cell that is fed raw records. After each one it checks that no service logged a warning, that the audit is clean,
 * and that every `invalid` result has a dead letter.
 */
export class FuzzTarget {
  readonly cluster: VirtualCluster;
  readonly auditor = new Auditor();
  readonly #warnings: string[];
  readonly #read = new Map<Topic, number>();

  constructor(cluster: VirtualCluster, warnings: string[]) {
    this.cluster = cluster;
    this.#warnings = warnings;
  }

  static async start(): Promise<FuzzTarget> {
    const warnings: string[] = [];
    const logger = pino({ level: 'warn' }, { write: (line) => void warnings.push(line.slice(0, 2000)) });
    const cluster = await startVirtualCluster({ logger });
    onTestFinished(() => cluster.stop());
    return new FuzzTarget(cluster, warnings);
  }

  /** Returns the record's own result, if it got one, and all of the results and claims that it caused. */
  async feed(record: OutgoingRecord): Promise<{ answer: Result | undefined; results: Result[]; claims: LogRecord[] }> {
    const [position] = (await this.cluster.log.append([record])) as [Position];
    await this.cluster.advance(0);
    const about = `after ${String(record.value).slice(0, 2000)}`;
    const claims = await this.#newRecords('claims', position);
    const results = parsed<Result>(await this.#newRecords('results'));
    const deadLetters = parsed<DeadLetter>(await this.#newRecords('dead-letters'));
    for (const change of await this.#newRecords('ledger')) this.auditor.apply(change);
    const invalid = results.filter((result) => result.status === 'invalid' && result.position);
    expect(
      {
        warnings: this.#warnings,
        violations: this.auditor.brokenRules(),
        letters: deadLetters.map(({ position }) => position),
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

  /** The records that Berth has written to a topic since the last call. Each must fit the broker's size limit. */
  async #newRecords(topic: Topic, fed?: Position): Promise<LogRecord[]> {
    const records = await readToEnd(this.cluster.log, at(topic, this.#read.get(topic)));
    const last = records.at(-1);
    if (last) this.#read.set(topic, last.offset + 1);
    const written = records.filter(({ offset }) => fed?.topic !== topic || fed.offset !== offset);
    for (const { key, value } of written)
      expect((key?.length ?? 0) + (value?.length ?? 0), `a record on ${topic}`).toBeLessThanOrEqual(RECORD_BYTES);
    return written;
  }
}
