import { type Clock, Notifier } from '@berth/base';
import { LeaseHolder } from '../log/lease.ts';
import type { ConsumerMembership, Lease } from '../log/log.ts';
import { assignSticky } from '../log/sticky-assignment.ts';

/** An in-process consumer group. It reassigns the partitions immediately whenever a member joins or leaves. */
export class ConsumerGroup {
  readonly #partitionCount: number;
  readonly #members = new Set<LeaseHolder>();
  readonly #rebalanced: Notifier;

  constructor(partitionCount: number, clock: Clock) {
    this.#partitionCount = partitionCount;
    this.#rebalanced = new Notifier(clock);
  }

  get size(): number {
    return this.#members.size;
  }

  join(): ConsumerMembership {
    const member = new LeaseHolder();
    this.#members.add(member);
    this.#rebalance();
    return { lease: (signal) => this.#lease(member, signal), leave: async () => this.#remove([member]) };
  }

  close(): void {
    this.#remove([...this.#members]);
  }

  async #lease(member: LeaseHolder, signal: AbortSignal): Promise<Lease> {
    while (this.#members.has(member)) {
      signal.throwIfAborted();
      if (member.lease) return member.lease;
      await this.#rebalanced.wait(signal);
    }
    throw new Error('the member has left its group');
  }

  #remove(members: readonly LeaseHolder[]): void {
    for (const member of members) {
      this.#members.delete(member);
      member.revoke();
    }
    this.#rebalance();
  }

  #rebalance(): void {
    const members = [...this.#members];
    const held = members.map(({ lease }) => lease?.partitions ?? []);
    for (const [index, share] of assignSticky(this.#partitionCount, held).entries()) members[index]?.assign(share);
    this.#rebalanced.notify();
  }
}
