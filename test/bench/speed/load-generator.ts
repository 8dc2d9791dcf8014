import { setTimeout as delay } from 'node:timers/promises';
import type { Result } from '@berth/api';
import { Notifier, systemClock } from '@berth/base';
import type { Log, OutgoingRecord } from '@berth/transport';
import { Rng } from '../../harness/rng.ts';
import type { SyntheticDataset } from '../datasets/synthetic.ts';
import type { Traffic } from './traffic.ts';

/** The maximum number of requests in flight in the closed loop, and the number sent together. */
const WINDOW = 6000;
const BURST = 1000;
/** Longer than the cold start of the largest cell. */
const RESULT_TIMEOUT_MS = 600_000;

interface Sent {
  readonly at: number;
  readonly isBoot: boolean;
}

/** `mixed` alternates boots and releases, which keeps utilization constant. */
export type Mix = 'mixed' | 'boots' | 'releases';

/** Sends boots and releases, and checks their results. It drives both Berth and the relay. */
export class LoadGenerator {
  /** The ledger commit of the latest result. */
  sequence = 0;
  readonly #log: Log;
  readonly #dataset: SyntheticDataset;
  readonly #traffic: Traffic;
  readonly #random = new Rng(3);
  readonly #workloads: string[];
  readonly #unanswered = new Map<string, Sent>();
  readonly #answered = new Notifier(systemClock);
  readonly #stop = new AbortController();
  #listening: Promise<void> | undefined;
  #latencies: number[] = [];
  #requests = 0;
  #boots: number;

  constructor(log: Log, dataset: SyntheticDataset, traffic: Traffic) {
    this.#log = log;
    this.#dataset = dataset;
    this.#traffic = traffic;
    this.#boots = dataset.instances.length;
    this.#workloads = dataset.instances.map(({ name }) => name);
  }

  /** Sends requests as fast as they are answered, and resolves after the last result. */
  async runClosedLoop(requests: number, mix: Mix = 'mixed'): Promise<void> {
    await this.#listen();
    for (let sent = 0; sent < requests; sent += BURST) {
      await this.#untilAtMost(WINDOW - BURST);
      await this.#send(BURST, mix);
    }
    await this.#untilAtMost(0);
  }

  /** Sends requests as a Poisson process without waiting for results. Returns the latencies in ms. */
  async runOpenLoop(perSecond: number, seconds: number): Promise<number[]> {
    await this.#listen();
    const sends: Promise<void>[] = [];
    const end = performance.now() + 1000 * seconds;
    const pauseMs = (): number => (-1000 * Math.log(this.#random.between(1, 1e6) / 1e6)) / perSecond;
    for (let due = performance.now(); due < end; due += pauseMs()) {
      if (due > performance.now()) await delay(due - performance.now());
      sends.push(this.#send(1, 'mixed'));
    }
    await Promise.all(sends);
    await this.#untilAtMost(0);
    return this.#latencies;
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#listening?.catch(() => undefined);
  }

  async #send(count: number, mix: Mix): Promise<void> {
    const at = performance.now();
    const { shapes } = this.#dataset;
    const records = Array.from({ length: count }, () => {
      const id = `request-${++this.#requests}`;
      const isBoot = mix === 'mixed' ? this.#requests % 2 === 0 : mix === 'boots';
      const workload = isBoot ? `workload-${this.#requests}` : this.#takeRandomWorkload();
      const request = isBoot
        ? { id, workload, type: 'boot', ...this.#random.pick(shapes), ...this.#traffic.fieldsOf(this.#boots++) }
        : { id, workload, type: 'release' };
      this.#unanswered.set(id, { at, isBoot });
      return { topic: 'requests' as const, key: workload, value: JSON.stringify(request) };
    });
    await this.#log.append(records);
  }

  #takeRandomWorkload(): string {
    const index = this.#random.between(0, this.#workloads.length - 1);
    const name = this.#workloads[index] as string;
    this.#workloads[index] = this.#workloads.at(-1) as string;
    this.#workloads.pop();
    return name;
  }

  async #untilAtMost(unanswered: number): Promise<void> {
    const signal = AbortSignal.timeout(RESULT_TIMEOUT_MS);
    await Promise.race([this.#answered.until(() => this.#unanswered.size <= unanswered, signal), this.#listening]);
  }

  async #listen(): Promise<void> {
    this.#latencies = [];
    if (!this.#listening) this.#listening = this.#readFrom(await this.#log.endOffsets('results'));
  }

  async #readFrom(offsets: number[]): Promise<never> {
    const reader = this.#log.reader();
    for (;;) {
      const cursors = offsets.map((offset, partition) => ({ topic: 'results' as const, partition, offset }));
      const reports: OutgoingRecord[] = [];
      for (const { partition, next, records } of await reader.poll(cursors, 5000, this.#stop.signal)) {
        offsets[partition] = next;
        const now = performance.now();
        for (const { value } of records) {
          const result: Result = JSON.parse(String(value));
          this.#onResult(result, now);
          if (this.#traffic.hasAgents) reports.push(...startedReportsOf(result));
        }
      }
      if (reports.length > 0) await this.#log.append(reports);
      this.#answered.notify();
    }
  }

  #onResult({ id, workload, status, reason, sequence = 0 }: Result, now: number): void {
    const sent = this.#unanswered.get(id);
    if (!sent) return;
    if (status !== (sent.isBoot ? 'placed' : 'released')) throw new Error(`${id} was ${status}: ${reason?.message}`);
    if (sent.isBoot) this.#workloads.push(workload as string);
    this.#unanswered.delete(id);
    this.#latencies.push(now - sent.at);
    this.sequence = Math.max(this.sequence, sequence);
  }
}

function startedReportsOf({ workload, placements = [] }: Result): OutgoingRecord[] {
  return placements.map(({ host: provider, instance, claim }) => ({
    topic: 'reports',
    key: workload ?? null,
    value: JSON.stringify({ type: 'instance.started', provider, workload, instance, claim }),
  }));
}
