import type { InstanceEntity, WaitEntity, WorkloadEntity } from '../formats/entities.ts';
import type { GroupMembership } from '../model/groups.ts';
import type { Occupant } from '../model/occupants.ts';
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

  reserve(wait: WaitEntity, workload: WorkloadEntity): void {
    this.#undoSteps.push(this.fleet.reserveTentatively(wait, workload));
  }

  remove(consumers: Iterable<InstanceEntity | WaitEntity>): void {
    for (const consumer of consumers) this.#undoSteps.push(this.fleet.removeTentatively(consumer));
  }

  /** Removes what an instance takes along when it moves: its group memberships and its allocations in pools. */
  removeForMove(instance: InstanceEntity): void {
    const staying = Object.entries(instance.allocations).filter(([name]) => !this.fleet.pools.has(name));
    this.remove([instance]);
    this.add({ ...instance, allocations: Object.fromEntries(staying) }, []);
  }

  undo(): void {
    for (const undo of this.#undoSteps.splice(0).reverse()) undo();
  }
}
