import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, HttpClient, NoAnswer } from '@berth/client';
import type { Result } from '@berth/contracts';
import { systemClock } from '@berth/runtime';
import { pino } from 'pino';
import { vi } from 'vitest';
import { PATIENCE } from '../../integration/running-cell.ts';

export const SLOTS_PER_HOST = 8;
export const FLEET = Array.from({ length: 8 }, (_, index) => ({
  type: 'provider.inventory',
  provider: `h${index}`,
  inventory: { VCPU: SLOTS_PER_HOST },
}));

// Together they want about half as much again as there is, so the last slots are always being raced for.
const CALLERS = 24;
const BOOTS_KEPT = 3;
const PAUSE_MS = 50;
const RETRY_MS = 250;
const MOST_ATTEMPTS = 1000;

/** Callers that boot and release without end, a third of them through the gateway. Each repeats an id until it is answered. */
export class Traffic {
  /** What the callers were told they have, by workload. */
  readonly held = new Map<string, Result['placements']>();
  readonly #clients: readonly Client[];
  readonly #abandoned = new AbortController();
  readonly #answers: number[] = Array(CALLERS).fill(0);
  #callers: Promise<unknown> = Promise.resolve();
  #finishing = false;

  constructor(direct: Client, url: string) {
    const { signal } = this.#abandoned;
    setMaxListeners(0, signal);
    const context = { clock: systemClock, random: Math.random, logger: pino({ enabled: false }), signal };
    this.#clients = [direct, direct, new HttpClient({ url, newId: randomUUID }, context)];
  }

  start(): void {
    this.#callers = Promise.all(this.#answers.map((_, caller) => this.#call(caller)));
    // A failure shows in `progress` or `finish`.
    this.#callers.catch(() => {});
  }

  /** Waits until every caller has had an answer to a request that it sent after this call. */
  async progress(): Promise<void> {
    const wanted = this.#answers.map((count) => count + 2);
    const isReached = (): boolean =>
      this.#answers.every((count, caller) => count >= (wanted[caller] as number));
    await Promise.race([vi.waitUntil(isReached, PATIENCE), this.#callers]);
  }

  /** Lets each caller have its last answer. */
  async finish(): Promise<void> {
    this.#finishing = true;
    await this.#callers;
  }

  abandon(): void {
    this.#abandoned.abort();
  }

  async #call(caller: number): Promise<void> {
    const booted: string[] = [];
    for (let turn = 0; !this.#finishing; turn++) {
      const workload = `w${caller}-${turn}`;
      const boot = { type: 'boot', id: 'boot', workload, count: 1 + (turn % 2), resources: { VCPU: 1 } };
      const { placements } = await this.#ask(caller, boot);
      if (placements) this.held.set(workload, placements);
      if (booted.push(workload) <= BOOTS_KEPT) continue;
      const oldest = booted.shift() as string;
      await this.#ask(caller, { type: 'release', id: 'release', workload: oldest });
      this.held.delete(oldest);
    }
  }

  async #ask(caller: number, request: object): Promise<Result> {
    const client = this.#clients[caller % this.#clients.length] as Client;
    for (let attempt = 1; ; attempt++) {
      await delay(attempt === 1 ? PAUSE_MS : RETRY_MS, undefined, { signal: this.#abandoned.signal });
      try {
        const [result] = await client.sendTogether([request]);
        this.#answers[caller] = (this.#answers[caller] as number) + 1;
        return result as Result;
      } catch (error) {
        if (!(error instanceof NoAnswer) || attempt === MOST_ATTEMPTS) throw error;
      }
    }
  }
}
