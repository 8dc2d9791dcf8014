import type { Branch, Entity, Grant, GroupRule, InstanceEntity, ProviderEntity } from '@berth/contracts';
import { keyOf } from './records.ts';

type EntityOf<Type extends Entity['type']> = Extract<Entity, { type: Type }>;

/** Sets of items by name. */
class Index<Item> {
  readonly #sets = new Map<string, Set<Item>>();

  of(name: string): Item[] {
    return [...(this.#sets.get(name) ?? [])];
  }

  mark(name: string, item: Item, sign: 1 | -1): void {
    const set = this.#sets.get(name) ?? new Set();
    if (sign > 0) set.add(item);
    else set.delete(item);
    if (set.size > 0) this.#sets.set(name, set);
    else this.#sets.delete(name);
  }
}

/** The ledger's entities, and the sums and indexes that the checks read. */
export class Register {
  readonly entities = new Map<string, Entity>();
  /** By host: the instances that are on it, or bound for it. */
  readonly occupants = new Index<InstanceEntity>();
  /** By workload. */
  readonly instances = new Index<InstanceEntity>();
  readonly waits = new Index<EntityOf<'wait'>>();
  /** By provider: the roots that list it, which should be one; and its aggregates. */
  readonly roots = new Index<ProviderEntity>();
  readonly aggregates = new Index<string>();
  /** By `groupName`: the workloads that name it. */
  readonly groups = new Index<EntityOf<'workload'>>();
  readonly #used = new Map<string, Map<string, number>>();

  get<Type extends Entity['type']>(type: Type, ...names: unknown[]): EntityOf<Type> | undefined {
    return this.entities.get(keyOf(type, ...names)) as EntityOf<Type> | undefined;
  }

  *all<Type extends Entity['type']>(type: Type): Generator<EntityOf<Type>> {
    for (const entity of this.entities.values()) if (entity.type === type) yield entity as EntityOf<Type>;
  }

  /** By resource class. */
  used(provider: string): ReadonlyMap<string, number> {
    return this.#used.get(provider) ?? new Map();
  }

  set(key: string, entity: Entity | undefined): void {
    const previous = this.entities.get(key);
    if (previous) this.#count(previous, -1);
    if (entity) this.#count(entity, 1);
    if (entity) this.entities.set(key, entity);
    else this.entities.delete(key);
  }

  #count(entity: Entity, sign: 1 | -1): void {
    if (entity.type === 'instance') this.#countInstance(entity, sign);
    else if (entity.type === 'wait') this.waits.mark(entity.workload, entity, sign);
    else if (entity.type === 'membership') this.aggregates.mark(entity.provider, entity.aggregate, sign);
    else if (entity.type === 'provider')
      for (const { provider } of treeOf(entity)) this.roots.mark(provider, entity, sign);
    else if (entity.type === 'workload')
      for (const rule of entity.definition.groups ?? [])
        this.groups.mark(groupName(entity, rule), entity, sign);
  }

  #countInstance(instance: InstanceEntity, sign: 1 | -1): void {
    this.instances.mark(instance.workload, instance, sign);
    for (const { host } of placesOf(instance)) this.occupants.mark(host, instance, sign);
    for (const { provider, resourceClass, amount } of drawsOf(instance).values()) {
      const used = this.#used.get(provider) ?? new Map<string, number>();
      const sum = (used.get(resourceClass) ?? 0) + sign * amount;
      if (sum === 0) used.delete(resourceClass);
      else used.set(resourceClass, sum);
      this.#used.set(provider, used);
    }
  }
}

export interface Draw {
  readonly provider: string;
  readonly resourceClass: string;
  readonly amount: number;
}

export function placesOf(instance: InstanceEntity | undefined): Grant[] {
  if (!instance) return [];
  return instance.move ? [instance, instance.move] : [instance];
}

/** By provider and class. Where both ends of a move draw on one pool, the larger amount counts. */
export function drawsOf(instance: InstanceEntity | undefined): Map<string, Draw> {
  const draws = new Map<string, Draw>();
  for (const { allocations } of placesOf(instance)) {
    for (const [provider, amounts] of Object.entries(allocations)) {
      for (const [resourceClass, amount] of Object.entries(amounts)) {
        const key = `${provider}\n${resourceClass}`;
        draws.set(key, { provider, resourceClass, amount: Math.max(amount, draws.get(key)?.amount ?? 0) });
      }
    }
  }
  return draws;
}

/** A root and all below it, with the children that vanished while in use. */
export function treeOf(root: ProviderEntity): Branch[] {
  const descend = (branch: Branch): Branch[] => [branch, ...(branch.children ?? []).flatMap(descend)];
  return [...descend(root), ...(root.retired ?? []).map((provider) => ({ provider }))];
}

export function groupName({ definition: { tenant } }: EntityOf<'workload'>, { name }: GroupRule): string {
  return JSON.stringify([tenant ?? null, name]);
}
