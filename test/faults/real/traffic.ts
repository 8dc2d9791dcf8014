import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Result } from '@berth/api';
import { systemClock } from '@berth/base';
import { type Client, HttpClient, NoAnswer } from '@berth/client';
import { pino } from 'pino';
import { vi } from 'vitest';
import { WAIT_OPTIONS } from '../../harness/running-cell.ts';

export const SLOTS_PER_HOST = 8;
export const FLEET = Array.from({ length: 8 }, (_, index) => ({
  type: 'provider.inventory',
  provider: `h${index}`,
  inventory: { VCPU: SLOTS_PER_HOST },
}));

// Together the callers ask for about 1.5 times the capacity, so they always race for the last slots.
const CALLERS = 24;
const BOOTS_KEPT = 3;
const PAUSE_MS = 50;
const RETRY_MS = 250;
const MAX_ATTEMPTS = 1000;

/**
 * Callers that boot and release continuously, a third of them through the gateway. Each retries a request under the
 * same id until it is answered.
 */
export class Traffic {
  /** The placements that the callers were told they have, by workload. */
  readonly held = new Map<string, Result['placements']>();
  readonly #clients: readonly Client[];
  readonly #aborted = new AbortController();
  readonly #answers: number[] = Array(CALLERS).fill(0);
  #callers: Promise<unknown> = Promise.resolve();
  #finishing = false;

  constructor(direct: Client, url: string) {
    const { signal } = this.#aborted;
    setMaxListeners(0, signal);
    const context = { clock: systemClock, random: Math.random, logger: pino({ enabled: false }), signal };
    this.#clients = [direct, direct, new HttpClient({ url, newId: randomUUID }, context)];
  }

  start(): void {
    this.#callers = Promise.all(this.#answers.map((_, caller) => this.#runCaller(caller)));
    // A failure is thrown later, by `untilAllServed` or `finish`.
    this.#callers.catch(() => {});
  }

  /** Waits until every caller has had an answer to a request that it sent after this call. */
  async untilAllServed(): Promise<void> {
    const wanted = this.#answers.map((count) => count + 2);
    const isReached = (): boolean => this.#answers.every((count, caller) => count >= (wanted[caller] as number));
    await Promise.race([vi.waitUntil(isReached, WAIT_OPTIONS), this.#callers]);
  }

  /** Stops the callers once each has its last result. */
  async finish(): Promise<void> {
    this.#finishing = true;
    await this.#callers;
  }

  abort(): void {
    this.#aborted.abort();
  }

  async #runCaller(caller: number): Promise<void> {
    const booted: string[] = [];
    for (let round = 0; !this.#finishing; round++) {
      const workload = `w${caller}-${round}`;
      const boot = { type: 'boot', id: 'boot', workload, count: 1 + (round % 2), resources: { VCPU: 1 } };
      const { placements } = await this.#sendUntilAnswered(caller, boot);
      if (placements) this.held.set(workload, placements);
      if (booted.push(workload) <= BOOTS_KEPT) continue;
      const oldest = booted.shift() as string;
      await this.#sendUntilAnswered(caller, { type: 'release', id: 'release', workload: oldest });
      this.held.delete(oldest);
    }
  }

  async #sendUntilAnswered(caller: number, request: object): Promise<Result> {
    const client = this.#clients[caller % this.#clients.length] as Client;
    for (let attempt = 1; ; attempt++) {
      await delay(attempt === 1 ? PAUSE_MS : RETRY_MS, undefined, { signal: this.#aborted.signal });
      try {
        const [result] = await client.sendTogether([request]);
        this.#answers[caller] = (this.#answers[caller] as number) + 1;
        return result as Result;
      } catch (error) {
        if (!(error instanceof NoAnswer) || attempt === MAX_ATTEMPTS) throw error;
      }
    }
  }
}
