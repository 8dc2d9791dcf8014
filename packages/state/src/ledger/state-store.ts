import type { Constraint } from '../constraints/constraint.ts';
import type { SharingRules } from '../constraints/sharing-rules.ts';
import { Fleet } from '../fleet/fleet.ts';
import type { Commit, SnapshotPointer } from '../formats/commit.ts';
import type { Entity, WindowEntity } from '../formats/entities.ts';
import type { EntityId } from '../formats/keys.ts';
import { Interner } from './interner.ts';
import { StoredReceipts } from './stored-receipts.ts';

export interface StateOptions extends Partial<SharingRules> {
  /** The plugins' constraints. */
  readonly constraints?: readonly Constraint[];
  /** Only placement-state needs the content of receipts. True by default. */
  readonly keepsReceipts?: boolean;
}

/** The new or the deleted entity, or a copy. A deleted instance isn't built, and has only the fields of its key. */
export type Changed = Entity | Extract<EntityId, { type: 'instance' }>;

/** The cell's state in memory: the latest value of every ledger entity, and the fleet that they describe. */
export class StateStore {
  readonly fleet: Fleet;
  readonly receipts: StoredReceipts;
  /** The last commit. Undefined for an empty ledger. */
  commit: Commit | undefined;
  /** The snapshot that this state should have been loaded from, if that failed. */
  unusableSnapshot: SnapshotPointer | undefined;
  readonly #interner = new Interner();
  readonly #windows = new Map<number, WindowEntity>();
  readonly #listeners = new Set<(changed: Changed) => void>();
  /** The entities of the fleet that aren't in its columns. */
  #others = 0;

  constructor({ constraints, keepsReceipts = true, ...sharingRules }: StateOptions = {}) {
    this.fleet = new Fleet(constraints, sharingRules);
    this.receipts = new StoredReceipts(keepsReceipts);
  }

  /** The number of entities. */
  get size(): number {
    const { workloadCount, instanceCount } = this.fleet;
    return workloadCount + instanceCount + this.#others + this.#windows.size + this.receipts.size;
  }

  /** Calls the listener after each change, until the signal aborts. */
  watch(listener: (changed: Changed) => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  /** Which offsets of a `requests` partition have their results committed. The ledger stores this as a `window`. */
  settledOffsets(partition: number): WindowEntity {
    return this.#windows.get(partition) ?? { type: 'window', partition, floor: 0, settled: [] };
  }

  get(id: EntityId): Entity | undefined {
    switch (id.type) {
      case 'workload':
        return this.fleet.entity(id.workload);
      case 'instance':
        return this.fleet.entity(id.workload, id.instance);
      case 'wait':
        return this.fleet.wait(id.workload, id.instances[0] ?? 0);
      case 'tenant':
        return this.fleet.tenants.find(id.tenant)?.settings;
      case 'share':
        return this.fleet.tenants.find(id.tenant ?? undefined)?.recentUse;
      case 'rebalance':
        return this.fleet.rebalances.get(id.rebalance);
      case 'step':
        return this.fleet.rebalances.step(id.rebalance, id.step);
      case 'identity':
        return this.fleet.externalNames.identities.get(id.provider);
      case 'declaration':
        return this.fleet.externalNames.declared(id.kind).get(id.name);
      case 'window':
        return this.#windows.get(id.partition);
      case 'receipts':
        return this.receipts.get(id.sequence);
      default:
        return this.fleet.providerEntity(id);
    }
  }

  /** Adds the entity, or replaces the one with its key. `Fleet.apply` explains `isHeld`. */
  put(entity: Entity, isHeld = true): void {
    this.#interner.intern(entity);
    this.#apply(entity, true, isHeld);
  }

  /** Like `put`, for an entity that shares its parts with its like already. */
  putInterned(entity: Entity): void {
    this.#apply(entity, true, true);
  }

  remove(id: EntityId): void {
    if (id.type === 'instance') {
      if (this.fleet.removeInstance(id)) for (const listener of this.#listeners) listener(id);
      return;
    }
    const entity = this.get(id);
    if (entity) this.#apply(entity, false);
    else if (id.type === 'receipts') this.receipts.delete(id.sequence);
  }

  /** All but the workloads, instances and receipts. It may be paused, and visits whatever exists throughout. */
  *entitiesOnHeap(): Generator<Entity> {
    yield* this.fleet.providerEntities();
    yield* this.fleet.externalNames.entities();
    yield* this.fleet.tenants.entities();
    yield* this.fleet.rebalances.entities();
    yield* this.fleet.waits();
    yield* this.#windows.values();
  }

  #apply(entity: Entity, present: boolean, isHeld = false): void {
    if (entity.type === 'window') {
      if (present) this.#windows.set(entity.partition, entity);
      else this.#windows.delete(entity.partition);
    } else if (entity.type === 'receipts') {
      if (present) this.receipts.add(entity.sequence, entity);
      else this.receipts.delete(entity.sequence);
    } else {
      const isInColumns = entity.type === 'workload' || entity.type === 'instance';
      if (!isInColumns) this.#others += Number(present) - Number(this.get(entity) !== undefined);
      this.fleet.apply(entity, present, isHeld);
    }
    for (const listener of this.#listeners) listener(entity);
  }
}
