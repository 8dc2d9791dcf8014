import type { Allocations, GroupRule, ProviderNode } from '@berth/api';
import type { ClaimedPlace, Entity, InstanceEntity, ProviderEntity } from '@berth/state/formats';
import { keyOf } from './records.ts';

type EntityOf<Type extends Entity['type']> = Extract<Entity, { type: Type }>;

/** One commit's records by key. A deleted entity is undefined. */
export type Changes = ReadonlyMap<string, Entity | undefined>;
export type Consumer = EntityOf<'instance' | 'wait'>;

const WORKLOAD_IN_KEY = /^\["(?:workload|instance|wait)",("(?:[^"\\]|\\.)*")/;

/** A map from a name to a set of items. */
class MultiMap<Item> {
  readonly #sets = new Map<string, Set<Item>>();

  of(name: string): Item[] {
    return [...(this.#sets.get(name) ?? [])];
  }

  names(): string[] {
    return [...this.#sets.keys()];
  }

  update(name: string, item: Item, sign: 1 | -1): void {
    const set = this.#sets.get(name) ?? new Set();
    if (sign > 0) set.add(item);
    else set.delete(item);
    if (set.size > 0) this.#sets.set(name, set);
    else this.#sets.delete(name);
  }
}

/** The ledger's entities, with the usage totals and indexes that the checks need. */
export class ReplayedState {
  readonly entities = new Map<string, Entity>();
  /** By host: the instances that are on the host or moving to it. */
  readonly occupants = new MultiMap<InstanceEntity>();
  /** By workload. */
  readonly instances = new MultiMap<InstanceEntity>();
  readonly waits = new MultiMap<EntityOf<'wait'>>();
  /** By provider: the roots whose tree contains it. There should be exactly one. */
  readonly roots = new MultiMap<ProviderEntity>();
  /** By provider: the names of its aggregates. */
  readonly aggregates = new MultiMap<string>();
  /** By provider: one record for each source. */
  readonly capabilities = new MultiMap<EntityOf<'capabilities'>>();
  /** By UUID. There should be only one. */
  readonly identities = new MultiMap<EntityOf<'identity'>>();
  /** By `groupKey`: the workloads in the group. */
  readonly groups = new MultiMap<EntityOf<'workload'>>();
  /** By tenant: those whose parent it is. */
  readonly childTenants = new MultiMap<string>();
  /** The conditions that list pending stops. */
  readonly stopping = new Set<EntityOf<'condition'>>();
  readonly #used = new Map<string, Map<string, number>>();

  get<Type extends Entity['type']>(type: Type, ...names: unknown[]): EntityOf<Type> | undefined {
    return this.entities.get(keyOf(type, ...names)) as EntityOf<Type> | undefined;
  }

  *all<Type extends Entity['type']>(type: Type): Generator<EntityOf<Type>> {
    for (const entity of this.entities.values()) if (entity.type === type) yield entity as EntityOf<Type>;
  }

  /** The record that this state has for the same instance, whether it is placed or waits. */
  predecessorOf(consumer: Consumer): Consumer | undefined {
    const number = consumer.type === 'wait' ? consumer.instances[0] : consumer.instance;
    return this.get('instance', consumer.workload, number) ?? this.get('wait', consumer.workload, number);
  }

  /** Whether another scheduler manages the workload. */
  isManaged(workload: string): boolean {
    return this.get('workload', workload)?.definition.managedBy !== undefined;
  }

  /** The provider's usage, by resource class. */
  used(provider: string): ReadonlyMap<string, number> {
    return this.#used.get(provider) ?? new Map();
  }

  set(key: string, entity: Entity | undefined): void {
    const previous = this.entities.get(key);
    if (previous) this.#index(previous, -1);
    if (entity) this.#index(entity, 1);
    if (entity) this.entities.set(key, entity);
    else this.entities.delete(key);
  }

  #index(entity: Entity, sign: 1 | -1): void {
    if (entity.type === 'instance' || entity.type === 'wait') this.#indexConsumer(entity, sign);
    else if (entity.type === 'condition' && entity.stopping) this.stopping[sign > 0 ? 'add' : 'delete'](entity);
    else if (entity.type === 'membership') this.aggregates.update(entity.provider, entity.aggregate, sign);
    else if (entity.type === 'capabilities') this.capabilities.update(entity.provider, entity, sign);
    else if (entity.type === 'identity') this.identities.update(entity.uuid, entity, sign);
    else if (entity.type === 'tenant' && entity.parent) this.childTenants.update(entity.parent, entity.tenant, sign);
    else if (entity.type === 'provider')
      for (const { provider } of treeOf(entity)) this.roots.update(provider, entity, sign);
    else if (entity.type === 'workload')
      for (const rule of entity.definition.groups ?? []) this.groups.update(groupKey(entity, rule), entity, sign);
  }

  #indexConsumer(consumer: Consumer, sign: 1 | -1): void {
    if (consumer.type === 'wait') {
      this.waits.update(consumer.workload, consumer, sign);
    } else {
      this.instances.update(consumer.workload, consumer, sign);
      for (const { host } of placesOf(consumer)) this.occupants.update(host, consumer, sign);
    }
    for (const { provider, resourceClass, amount } of usageOf(consumer).values()) {
      const used = this.#used.get(provider) ?? new Map<string, number>();
      const sum = (used.get(resourceClass) ?? 0) + sign * amount;
      if (sum === 0) used.delete(resourceClass);
      else used.set(resourceClass, sum);
      this.#used.set(provider, used);
    }
  }
}

export interface Usage {
  readonly provider: string;
  readonly resourceClass: string;
  readonly amount: number;
}

/** The keys of the workloads whose records, instances or waits have changed. */
export function workloadsIn(changes: Changes): Set<string> {
  const workloads = new Set<string>();
  for (const key of changes.keys()) {
    const [, name] = WORKLOAD_IN_KEY.exec(key) ?? [];
    if (name) workloads.add(JSON.parse(name));
  }
  return workloads;
}

/** The instance's place on its host and, during a move, its place on the destination. */
export function placesOf(instance: InstanceEntity | undefined): ClaimedPlace[] {
  if (!instance) return [];
  return instance.move ? [instance, instance.move] : [instance];
}

/** The instance's places whose claim ids its record in `state` doesn't have. */
export function addedPlacesOf(instance: InstanceEntity, state: ReplayedState): ClaimedPlace[] {
  const held = placesOf(state.get('instance', instance.workload, instance.instance)).map(({ claim }) => claim);
  return placesOf(instance).filter(({ claim }) => !held.includes(claim));
}

/** The allocations of each of an instance's places, or the pool shares that a wait keeps. */
export function heldBy(consumer: Consumer | undefined): Allocations[] {
  if (consumer?.type === 'wait') return [consumer.shares?.allocations ?? {}];
  return placesOf(consumer).map(({ allocations }) => allocations);
}

/** By provider and resource class. If both ends of a move allocate from one provider, the larger amount counts. */
export function usageOf(consumer: Consumer | undefined): Map<string, Usage> {
  const usage = new Map<string, Usage>();
  for (const allocations of heldBy(consumer)) {
    for (const [provider, amounts] of Object.entries(allocations)) {
      for (const [resourceClass, amount] of Object.entries(amounts)) {
        const key = `${provider}\n${resourceClass}`;
        usage.set(key, { provider, resourceClass, amount: Math.max(amount, usage.get(key)?.amount ?? 0) });
      }
    }
  }
  return usage;
}

/** A root and all of its descendants, including retired children, which left the inventory while still in use. */
export function treeOf(root: ProviderEntity): ProviderNode[] {
  const descend = (node: ProviderNode): ProviderNode[] => [node, ...(node.children ?? []).flatMap(descend)];
  return [...descend(root), ...(root.retired ?? []).map((provider) => ({ provider }))];
}

export function groupKey({ definition: { tenant } }: EntityOf<'workload'>, { name }: GroupRule): string {
  return JSON.stringify([tenant ?? null, name]);
}
