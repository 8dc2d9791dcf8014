import type { Constraint } from '../constraints/constraint.ts';
import { Fleet } from '../fleet/fleet.ts';
import {
  type Commit,
  type Entity,
  parseWorkloadKey,
  type WaitEntity,
  type WindowEntity,
} from '../formats/entities.ts';
import { Interner } from './interner.ts';

/** What a cell's ledger adds up to. */
export class StateStore {
  readonly fleet: Fleet;
  readonly entities: EntityIndex;
  /** The last commit. Undefined for an empty ledger. */
  commit: Commit | undefined;
  /** The entities that are neither workloads nor instances. */
  readonly #others = new Map<string, Entity>();
  readonly #interner = new Interner();
  readonly #windows = new Map<number, WindowEntity>();
  readonly #waits = new Map<string, WaitEntity>();
  readonly #listeners = new Set<(entity: Entity) => void>();

  constructor(addedConstraints: readonly Constraint[] = []) {
    this.fleet = new Fleet(addedConstraints);
    this.entities = new EntityIndex(this.fleet, this.#others);
  }

  /** Calls back after each change, with the entity or its last value, until the signal aborts. */
  watch(listener: (entity: Entity) => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  /** Those of the entities that are waits. */
  get waits(): ReadonlyMap<string, WaitEntity> {
    return this.#waits;
  }

  window(partition: number): WindowEntity {
    return this.#windows.get(partition) ?? { type: 'window', partition, floor: 0, settled: [] };
  }

  /** Gives a key its new entity, or none. */
  set(key: string, entity: Entity | undefined): void {
    const changed = entity ?? this.entities.get(key);
    if (!changed) return;
    if (entity) this.#interner.intern(entity);
    else this.#interner.forget(changed);
    if (changed.type !== 'workload' && changed.type !== 'instance') {
      if (entity) this.#others.set(key, entity);
      else this.#others.delete(key);
    }
    if (entity?.type === 'wait') this.#waits.set(key, entity);
    else if (changed.type === 'wait') this.#waits.delete(key);
    if (changed.type === 'window') this.#windows.set(changed.partition, changed);
    else if (changed.type !== 'receipts') this.fleet.apply(changed, entity !== undefined);
    for (const listener of this.#listeners) listener(changed);
  }
}

/** A ledger's entities by record key. Most are workloads and instances, which the fleet can find without a second index. */
export class EntityIndex {
  readonly #fleet: Fleet;
  readonly #others: ReadonlyMap<string, Entity>;

  constructor(fleet: Fleet, others: ReadonlyMap<string, Entity>) {
    this.#fleet = fleet;
    this.#others = others;
  }

  get(key: string): Entity | undefined {
    const names = parseWorkloadKey(key);
    return names ? this.#fleet.entity(...names) : this.#others.get(key);
  }

  /** They may change meanwhile. One that is there throughout is met. */
  *values(): Generator<Entity> {
    yield* this.#others.values();
    yield* this.#fleet.entities();
  }
}
