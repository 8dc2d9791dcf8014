import type { Allocations, Definition } from '@berth/api';
import type { InstanceEntity, WorkloadEntity } from '../formats/entities.ts';
import type { GroupMembership } from '../model/groups.ts';
import type { Consumer, Occupant } from '../model/occupants.ts';
import type { StayChanges } from '../model/stays.ts';
import type { Amounts, UseKind } from '../model/tenant-account.ts';
import type { Fleet } from './fleet.ts';

/** Changes that are applied to the fleet as if they were in the ledger, until they are undone. */
export class TentativeChanges {
  readonly fleet: Fleet;
  readonly #undoSteps: Array<() => void> = [];

  constructor(fleet: Fleet) {
    this.fleet = fleet;
  }

  /** Runs `work`, and then undoes its changes. */
  static whatIf<T>(fleet: Fleet, work: (tentative: TentativeChanges) => T): T {
    const tentative = new TentativeChanges(fleet);
    try {
      return work(tentative);
    } finally {
      tentative.undo();
    }
  }

  /** Like `whatIf`, but hidden from the engine's caches, which then stay valid. `work` must not read those caches. */
  static whatIfUntracked<T>(fleet: Fleet, work: (tentative: TentativeChanges) => T): T {
    return fleet.untracked(() => TentativeChanges.whatIf(fleet, work));
  }

  add(occupant: Occupant, memberships: readonly GroupMembership[]): void {
    this.#undoSteps.push(this.fleet.addTentatively(occupant, memberships));
  }

  addMany(occupant: Occupant, times: number): void {
    this.#undoSteps.push(this.fleet.addManyTentatively(occupant, times));
  }

  /** Counts allocations that belong to no host, such as the pool shares of an instance that waits. */
  hold(allocations: Allocations): void {
    this.#undoSteps.push(this.fleet.holdTentatively(allocations));
  }

  /** Counts amounts towards the tenant of a workload with this definition. */
  charge(definition: Definition, kind: Exclude<UseKind, 'fixed'>, amounts: Amounts, delta: 1 | -1 = 1): void {
    this.fleet.tenants.count(definition, kind, amounts, delta);
    this.#undoSteps.push(() => this.fleet.tenants.count(definition, kind, amounts, -delta));
  }

  /** Counts them for the spare room, which `add` doesn't. */
  changeStays({ removed, added }: StayChanges): void {
    // A planner that comes later counts only the ledger, so it must not hear of the undoing either.
    const planner = this.fleet.spareRoom?.planner;
    if (!planner) return;
    const count = (delta: 1 | -1): void => {
      for (const stay of removed) planner.count(stay, -delta as 1 | -1);
      for (const stay of added) planner.count(stay, delta);
    };
    count(1);
    this.#undoSteps.push(() => count(-1));
  }

  reserve(consumer: Consumer, workload: WorkloadEntity): void {
    this.#undoSteps.push(this.fleet.reserveTentatively(consumer, workload));
  }

  unreserve(consumer: Consumer): void {
    if (consumer.reservation) this.#undoSteps.push(this.fleet.unreserveTentatively(consumer));
  }

  /** Notes that a wait has been placed or an instance is moving, so that nothing plans for it a second time. */
  markPlaced(consumer: Consumer): void {
    this.#undoSteps.push(this.fleet.markPlacedTentatively(consumer));
  }

  /** Notes that an instance is to move, so that its soft groups no longer count it where it is. */
  markLeaving(instance: InstanceEntity): void {
    this.#undoSteps.push(this.fleet.markLeavingTentatively(instance));
  }

  remove(consumers: Iterable<Consumer>): void {
    for (const consumer of consumers) this.#undoSteps.push(this.fleet.removeTentatively(consumer));
  }

  /** Further changes, which can be undone before these, and at the latest with them. */
  nested(): TentativeChanges {
    const nested = new TentativeChanges(this.fleet);
    this.#undoSteps.push(() => nested.undo());
    return nested;
  }

  undo(): void {
    for (const undo of this.#undoSteps.splice(0).reverse()) undo();
  }
}
