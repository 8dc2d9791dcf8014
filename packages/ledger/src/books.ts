import type { Commit, Entity, WindowEntity } from '@berth/contracts';
import { Fleet } from '@berth/fleet';

/** What a cell's ledger adds up to. */
export class Books {
  readonly fleet = new Fleet();
  /** The last commit. Undefined for an empty ledger. */
  commit: Commit | undefined;
  readonly #entities = new Map<string, Entity>();
  readonly #windows = new Map<number, WindowEntity>();
  readonly #listeners = new Set<(entity: Entity) => void>();

  /** Calls back after each change, with the entity or its last value, until the signal aborts. */
  watch(listener: (entity: Entity) => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  /** By record key. */
  get entities(): ReadonlyMap<string, Entity> {
    return this.#entities;
  }

  window(partition: number): WindowEntity {
    return this.#windows.get(partition) ?? { type: 'window', partition, floor: 0, settled: [] };
  }

  /** Gives a key its new entity, or none. */
  set(key: string, entity: Entity | undefined): void {
    const subject = entity ?? this.#entities.get(key);
    if (!subject) return;
    if (entity) this.#entities.set(key, entity);
    else this.#entities.delete(key);
    if (subject.type === 'window') this.#windows.set(subject.partition, subject);
    else if (subject.type !== 'receipts') this.fleet.apply(subject, entity !== undefined);
    for (const listener of this.#listeners) listener(subject);
  }
}
