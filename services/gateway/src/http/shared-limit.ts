import { type Context, getOrInsert, Notifier } from '@berth/base';
import type { Principal, Role } from '@berth/base/principal';
import { type HttpError, unavailable } from './http-error.ts';

const MAX_WAIT_MS = 30_000;
const MAX_WAITERS_PER_HOLDER = 10_000;

export interface LimitSize {
  /** What is counted, in the plural. */
  readonly what: string;
  /** For each role. */
  readonly capacity: number;
  /** What a holder may take even when the capacity is used up. */
  readonly guaranteed: number;
}

/** All tokens of one tenant are one holder. Any other token is its own. */
type Holder = string | Principal;

interface Pool {
  used: number;
  readonly held: Map<Holder, number>;
  /** Each holder's waiters, oldest first. A waiter is called to take its amount. */
  readonly waiting: Map<Holder, Set<() => void>>;
}

export type Release = () => void;

/**
 * Shares a bounded resource among tokens. Each role has its own capacity, so no number of callers can lock out the
 * agents or the operators. Within a role, a holder may take more only while it holds less than is free (a dynamic
 * threshold): one alone gets half of the capacity, and leaves the rest to later ones.
 */
export class SharedLimit {
  readonly #size: LimitSize;
  readonly #context: Context;
  readonly #pools = new Map<Role, Pool>();

  constructor(size: LimitSize, context: Context) {
    this.#size = size;
    this.#context = context;
  }

  /** Takes one, or throws a 503. */
  take(principal: Principal): Release {
    const [pool, holder] = this.#poolAndHolderOf(principal);
    if (!this.#admits(pool, holder)) throw this.#refusal(principal);
    return this.#hold(pool, holder, 1);
  }

  /** Waits for the holder's turn, and then takes the whole amount. Rejects with a 503 if that takes too long. */
  async takeInTurn(principal: Principal, signal: AbortSignal, amount = 1): Promise<Release> {
    signal.throwIfAborted();
    const [pool, holder] = this.#poolAndHolderOf(principal);
    if (this.#admits(pool, holder)) return this.#hold(pool, holder, amount);
    const waiters = getOrInsert(pool.waiting, holder, () => new Set());
    if (waiters.size >= MAX_WAITERS_PER_HOLDER) throw this.#refusal(principal);
    const admitted = new Notifier(this.#context.clock);
    let release: Release | undefined;
    const stopWaiting = (): void => {
      if (waiters.delete(admit) && waiters.size === 0) pool.waiting.delete(holder);
    };
    const admit = (): void => {
      stopWaiting();
      release = this.#hold(pool, holder, amount);
      admitted.notify();
    };
    waiters.add(admit);
    await admitted.wait(signal, MAX_WAIT_MS);
    if (release) return release;
    stopWaiting();
    signal.throwIfAborted();
    throw this.#refusal(principal);
  }

  #poolAndHolderOf(principal: Principal): [Pool, Holder] {
    const pool = getOrInsert(this.#pools, principal.role, () => ({ used: 0, held: new Map(), waiting: new Map() }));
    return [pool, principal.tenant ?? principal];
  }

  #admits({ used, held }: Pool, holder: Holder): boolean {
    const { capacity, guaranteed } = this.#size;
    return (held.get(holder) ?? 0) < Math.max(guaranteed, capacity - used);
  }

  #hold(pool: Pool, holder: Holder, amount: number): Release {
    const add = (delta: number): void => {
      const total = (pool.held.get(holder) ?? 0) + delta;
      if (total > 0) pool.held.set(holder, total);
      else pool.held.delete(holder);
      pool.used += delta;
    };
    add(amount);
    return () => {
      add(-amount);
      this.#admitWaiters(pool);
    };
  }

  /** Holders take turns: one that was served goes to the back, where this loop may reach it again. */
  #admitWaiters(pool: Pool): void {
    for (const [holder, waiters] of pool.waiting) {
      if (!this.#admits(pool, holder)) continue;
      const [admit] = waiters;
      admit?.();
      if (pool.waiting.delete(holder)) pool.waiting.set(holder, waiters);
    }
  }

  #refusal({ tenant }: Principal): HttpError {
    const holder = tenant === undefined ? 'this token' : 'this tenant';
    return unavailable(`the gateway has as many ${this.#size.what} as it allows ${holder}; try again later`);
  }
}
