import { setTimeout as delay } from 'node:timers/promises';
import type { Result } from '@berth/contracts';
import type { Log } from '@berth/log';
import { Bell, systemClock } from '@berth/runtime';
import { Dice } from '../../peers/dice.ts';
import type { Work } from './work.ts';

/** How many requests are under way when the rate is measured, and how many go out together. */
const WINDOW = 6000;
const BURST = 1000;
/** Longer than the cold start of the largest cell. */
const SILENCE_MS = 600_000;

interface Sent {
  readonly at: number;
  readonly isBoot: boolean;
}

/** Boots and releases in turn, which holds the fleet as full as it is. It is the same for Berth and for the relay. */
export class Caller {
  /** The ledger commit of the last result. */
  sequence = 0;
  readonly #log: Log;
  readonly #work: Work;
  readonly #dice = new Dice(3);
  readonly #living: string[];
  readonly #unanswered = new Map<string, Sent>();
  readonly #answered = new Bell(systemClock);
  readonly #stop = new AbortController();
  #listening: Promise<void> | undefined;
  #latencies: number[] = [];
  #requests = 0;

  constructor(log: Log, work: Work) {
    this.#log = log;
    this.#work = work;
    this.#living = work.residents.map(({ name }) => name);
  }

  /** As fast as they are answered. Resolves with the last result. */
  async flood(requests: number): Promise<void> {
    await this.#listen();
    for (let sent = 0; sent < requests; sent += BURST) {
      await this.#untilAtMost(WINDOW - BURST);
      await this.#send(BURST);
    }
    await this.#untilAtMost(0);
  }

  /** An open loop: each request goes out at its own random moment, answered or not. Gives the latencies in ms. */
  async trickle(perSecond: number, seconds: number): Promise<number[]> {
    await this.#listen();
    const sends: Promise<void>[] = [];
    const end = performance.now() + 1000 * seconds;
    const pauseMs = (): number => (-1000 * Math.log(this.#dice.between(1, 1e6) / 1e6)) / perSecond;
    for (let due = performance.now(); due < end; due += pauseMs()) {
      if (due > performance.now()) await delay(due - performance.now());
      sends.push(this.#send(1));
    }
    await Promise.all(sends);
    await this.#untilAtMost(0);
    return this.#latencies;
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#listening?.catch(() => undefined);
  }

  async #send(count: number): Promise<void> {
    const at = performance.now();
    const records = Array.from({ length: count }, () => {
      const id = `request-${++this.#requests}`;
      const isBoot = this.#requests % 2 === 0;
      const workload = isBoot ? `workload-${this.#requests}` : this.#takeLiving();
      const rest = isBoot ? { type: 'boot', ...this.#dice.pick(this.#work.shapes) } : { type: 'release' };
      this.#unanswered.set(id, { at, isBoot });
      return { topic: 'requests' as const, key: workload, value: JSON.stringify({ id, workload, ...rest }) };
    });
    await this.#log.append(records);
  }

  #takeLiving(): string {
    const place = this.#dice.between(0, this.#living.length - 1);
    const name = this.#living[place] as string;
    this.#living[place] = this.#living.at(-1) as string;
    this.#living.pop();
    return name;
  }

  async #untilAtMost(unanswered: number): Promise<void> {
    const signal = AbortSignal.timeout(SILENCE_MS);
    await Promise.race([
      this.#answered.until(() => this.#unanswered.size <= unanswered, signal),
      this.#listening,
    ]);
  }

  async #listen(): Promise<void> {
    this.#latencies = [];
    if (!this.#listening) this.#listening = this.#readFrom(await this.#log.ends('results'));
  }

  async #readFrom(offsets: number[]): Promise<never> {
    const reader = this.#log.reader();
    for (;;) {
      const cursors = offsets.map((offset, partition) => ({ topic: 'results' as const, partition, offset }));
      for (const { partition, next, records } of await reader.poll(cursors, 5000, this.#stop.signal)) {
        offsets[partition] = next;
        const now = performance.now();
        for (const { value } of records) this.#take(JSON.parse(String(value)), now);
      }
      this.#answered.ring();
    }
  }

  #take({ id, workload, status, reason, sequence = 0 }: Result, now: number): void {
    const sent = this.#unanswered.get(id);
    if (!sent) return;
    if (status !== (sent.isBoot ? 'placed' : 'released'))
      throw new Error(`${id} was ${status}: ${reason?.message}`);
    if (sent.isBoot) this.#living.push(workload as string);
    this.#unanswered.delete(id);
    this.#latencies.push(now - sent.at);
    this.sequence = Math.max(this.sequence, sequence);
  }
}
