import { type Entity, workloadNamedBy } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';

/** A ledger's entities by record key. Most are workloads and instances, which the fleet can find without a second index. */
export class Entities {
  readonly #fleet: Fleet;
  readonly #others: ReadonlyMap<string, Entity>;

  constructor(fleet: Fleet, others: ReadonlyMap<string, Entity>) {
    this.#fleet = fleet;
    this.#others = others;
  }

  get(key: string): Entity | undefined {
    const names = workloadNamedBy(key);
    return names ? this.#fleet.record(...names) : this.#others.get(key);
  }

  /** They may change meanwhile. One that is there throughout is met. */
  *values(): Generator<Entity> {
    yield* this.#others.values();
    yield* this.#fleet.records();
  }
}
