import type { Fleet } from '@berth/fleet';
import { Alarms } from './alarms.ts';
import type { Transaction } from './transaction.ts';

/**
 * Marks providers down when they fall silent. It keeps a time of its own, which starts at a takeover and runs only
 * while placement-state is listening, so that neither a backlog nor Berth's downtime counts against a host.
 */
export class Silence {
  readonly #alarms = new Alarms();
  #listenedMs = 0;

  constructor(fleet: Fleet) {
    for (const { name, root } of [...fleet.hosts.values(), ...fleet.pools.values()]) {
      if (!root.condition.down) this.#expect(name, fleet);
    }
  }

  get now(): number {
    return this.#listenedMs;
  }

  get nextInMs(): number {
    return this.#alarms.next - this.#listenedMs;
  }

  listened(elapsedMs: number): void {
    this.#listenedMs += elapsedMs;
  }

  heard(name: string, transaction: Transaction): void {
    const provider = transaction.fleet.provider(name);
    if (provider?.condition.down) transaction.amend(name, { down: undefined, evacuated: undefined });
    this.#expect(name, transaction.fleet);
  }

  expire(transaction: Transaction): void {
    while (!transaction.full) {
      const name = this.#alarms.takeDue(this.#listenedMs);
      if (name === undefined) return;
      if (transaction.fleet.provider(name)?.report) transaction.amend(name, { down: true });
    }
  }

  #expect(name: string, fleet: Fleet): void {
    const ttlSeconds = fleet.provider(name)?.report?.ttlSeconds;
    this.#alarms.set(name, ttlSeconds && this.#listenedMs + ttlSeconds * 1000);
  }
}
