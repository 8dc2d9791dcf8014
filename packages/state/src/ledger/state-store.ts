import type { Constraint } from '../constraints/constraint.ts';
import { Fleet } from '../fleet/fleet.ts';
import { type Commit, type Entity, parseWorkloadKey, type WaitEntity, type WindowEntity } from '../formats/entities.ts';
import { Interner } from './interner.ts';

/** The cell's state in memory: the latest value of every ledger entity, and the fleet that they describe. */
export class StateStore {
  readonly fleet: Fleet;
  readonly entities: EntityIndex;
  /** The last commit. Undefined for an empty ledger. */
  commit: Commit | undefined;
  /** All entities except workloads and instances, which the fleet holds. */
  readonly #others = new Map<string, Entity>();
  readonly #interner = new Interner();
  readonly #windows = new Map<number, WindowEntity>();
  readonly #waits = new Map<string, WaitEntity>();
  readonly #listeners = new Set<(entity: Entity) => void>();

  constructor(addedConstraints: readonly Constraint[] = []) {
    this.fleet = new Fleet(addedConstraints);
    this.entities = new EntityIndex(this.fleet, this.#others);
  }

  /** Calls the listener after each change, with the new entity or the deleted one, until the signal aborts. */
  watch(listener: (entity: Entity) => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  get waits(): ReadonlyMap<string, WaitEntity> {
    return this.#waits;
  }

  /** Which offsets of a `requests` partition have their results committed. The ledger stores this as a `window`. */
  settledOffsets(partition: number): WindowEntity {
    return this.#windows.get(partition) ?? { type: 'window', partition, floor: 0, settled: [] };
  }

  /** Sets or deletes the entity under a key. */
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

/** Finds entities by ledger key. Most are workloads and instances, which the fleet finds without a second index. */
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

  /** Entities may change during the iteration. Every entity that exists throughout is visited. */
  *values(): Generator<Entity> {
    yield* this.#others.values();
    yield* this.#fleet.entities();
  }
}
