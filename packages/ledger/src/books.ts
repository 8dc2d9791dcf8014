import type { Commit, Entity, WaitEntity, WindowEntity } from '@berth/contracts';
import { type Constraint, Fleet } from '@berth/fleet';
import { Entities } from './entities.ts';
import { Sharing } from './sharing.ts';

/** What a cell's ledger adds up to. */
export class Books {
  readonly fleet: Fleet;
  readonly entities: Entities;
  /** The last commit. Undefined for an empty ledger. */
  commit: Commit | undefined;
  /** The entities that are neither workloads nor instances. */
  readonly #others = new Map<string, Entity>();
  readonly #sharing = new Sharing();
  readonly #windows = new Map<number, WindowEntity>();
  readonly #waits = new Map<string, WaitEntity>();
  readonly #listeners = new Set<(entity: Entity) => void>();

  constructor(addedConstraints: readonly Constraint[] = []) {
    this.fleet = new Fleet(addedConstraints);
    this.entities = new Entities(this.fleet, this.#others);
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
    const subject = entity ?? this.entities.get(key);
    if (!subject) return;
    if (entity) this.#sharing.share(entity);
    else this.#sharing.forget(subject);
    if (subject.type !== 'workload' && subject.type !== 'instance') {
      if (entity) this.#others.set(key, entity);
      else this.#others.delete(key);
    }
    if (entity?.type === 'wait') this.#waits.set(key, entity);
    else if (subject.type === 'wait') this.#waits.delete(key);
    if (subject.type === 'window') this.#windows.set(subject.partition, subject);
    else if (subject.type !== 'receipts') this.fleet.apply(subject, entity !== undefined);
    for (const listener of this.#listeners) listener(subject);
  }
}
