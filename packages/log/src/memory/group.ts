import { Bell, type Clock } from '@berth/runtime';
import { Leaseholder } from '../leaseholder.ts';
import type { Lease, Membership } from '../log.ts';
import { assignSticky } from '../sticky-assignment.ts';

/** Shares a topic's partitions among members, at once whenever one joins or leaves. */
export class Group {
  readonly #partitionCount: number;
  readonly #members = new Set<Leaseholder>();
  readonly #rebalanced: Bell;

  constructor(partitionCount: number, clock: Clock) {
    this.#partitionCount = partitionCount;
    this.#rebalanced = new Bell(clock);
  }

  join(): Membership {
    const member = new Leaseholder();
    this.#members.add(member);
    this.#rebalance();
    return { lease: (signal) => this.#lease(member, signal), leave: async () => this.#remove([member]) };
  }

  disband(): void {
    this.#remove([...this.#members]);
  }

  async #lease(member: Leaseholder, signal: AbortSignal): Promise<Lease> {
    while (this.#members.has(member)) {
      signal.throwIfAborted();
      if (member.lease) return member.lease;
      await this.#rebalanced.wait(signal);
    }
    throw new Error('the member has left its group');
  }

  #remove(members: readonly Leaseholder[]): void {
    for (const member of members) {
      this.#members.delete(member);
      member.end();
    }
    this.#rebalance();
  }

  #rebalance(): void {
    const members = [...this.#members];
    const held = members.map(({ lease }) => lease?.partitions ?? []);
    for (const [index, share] of assignSticky(this.#partitionCount, held).entries())
      members[index]?.hold(share);
    this.#rebalanced.ring();
  }
}
