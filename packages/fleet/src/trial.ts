import type { InstanceEntity, WaitEntity, WorkloadEntity } from '@berth/contracts';
import type { Fleet } from './fleet.ts';
import type { Membership } from './groups.ts';
import type { Occupant } from './occupants.ts';

/** Changes that the fleet shows as if they had happened, until they are undone. */
export class Trial {
  readonly fleet: Fleet;
  readonly #undoes: Array<() => void> = [];

  constructor(fleet: Fleet) {
    this.fleet = fleet;
  }

  /** Runs the work on a trial that ends with it. */
  static run<Answer>(fleet: Fleet, work: (trial: Trial) => Answer): Answer {
    const trial = new Trial(fleet);
    try {
      return work(trial);
    } finally {
      trial.undo();
    }
  }

  /** The same for work that reads no cached ranking, so that no cache need hear of the trial. */
  static quietly<Answer>(fleet: Fleet, work: (trial: Trial) => Answer): Answer {
    return fleet.unnoticed(() => Trial.run(fleet, work));
  }

  hold(occupant: Occupant, memberships: readonly Membership[]): void {
    this.#undoes.push(this.fleet.hold(occupant, memberships));
  }

  holdMany(occupant: Occupant, times: number): void {
    this.#undoes.push(this.fleet.holdMany(occupant, times));
  }

  reserve(wait: WaitEntity, workload: WorkloadEntity): void {
    this.#undoes.push(this.fleet.reserve(wait, workload));
  }

  lift(holdings: Iterable<InstanceEntity | WaitEntity>): void {
    for (const holding of holdings) this.#undoes.push(this.fleet.lift(holding));
  }

  /** Lifts what an instance takes along when it moves: its place in its groups, and its share of any pool. */
  depart(instance: InstanceEntity): void {
    const staying = Object.entries(instance.allocations).filter(([name]) => !this.fleet.pools.has(name));
    this.lift([instance]);
    this.hold({ ...instance, allocations: Object.fromEntries(staying) }, []);
  }

  undo(): void {
    for (const undo of this.#undoes.splice(0).reverse()) undo();
  }
}
