import type { FleetEntity, InstanceEntity, WorkloadEntity } from '@berth/contracts';
import { type Membership, membershipsOf } from './groups.ts';
import { Layout } from './layout.ts';

export interface Workload {
  readonly entity: WorkloadEntity;
  readonly instances: ReadonlyMap<number, InstanceEntity>;
}

/** What takes up room on a host: an instance in the ledger, or one that is only proposed, and so would start. */
export type Occupant = Pick<InstanceEntity, 'host' | 'allocations'> &
  Partial<Pick<InstanceEntity, 'state' | 'exclusive'>>;

/** Instances may be loaded before their workload is. */
interface Entry {
  entity: WorkloadEntity | undefined;
  readonly instances: Map<number, InstanceEntity>;
}

/** The layout, and the workloads on it. Usage is always the sum of the allocations. */
export class Fleet extends Layout {
  readonly #workloads = new Map<string, Entry>();

  workload(name: string): Workload | undefined {
    const entry = this.#workloads.get(name);
    return entry?.entity && (entry as Workload);
  }

  *workloads(): Generator<Workload> {
    for (const entry of this.#workloads.values()) if (entry.entity) yield entry as Workload;
  }

  /** Takes in one ledger change: an entity's new value, or its last one if it is gone. */
  apply(entity: FleetEntity, present: boolean): void {
    switch (entity.type) {
      case 'provider':
        this.setReport(entity.provider, present ? entity : undefined);
        break;
      case 'condition':
        this.setCondition(present ? entity : { type: 'condition', provider: entity.provider });
        break;
      case 'capabilities':
        this.setCapabilities(entity, present);
        break;
      case 'aggregate':
        this.setAggregate(entity.aggregate, present ? entity : undefined);
        break;
      case 'membership':
        this.setMembership(entity, present);
        break;
      case 'policy':
        this.setPolicy(present ? entity.policy : {});
        break;
      case 'workload':
        this.#setWorkload(entity, present);
        break;
      case 'instance':
        this.#setInstance(entity, present);
        break;
    }
  }

  /** Counts an instance that is not in the ledger, until the returned function is called. */
  hold(occupant: Occupant, memberships: readonly Membership[]): () => void {
    for (const membership of memberships) this.groupCounts.use(membership, 1);
    this.#count(occupant, memberships, 1);
    return () => {
      this.#count(occupant, memberships, -1);
      for (const membership of memberships) this.groupCounts.use(membership, -1);
    };
  }

  #setWorkload(entity: WorkloadEntity, present: boolean): void {
    this.#edit(entity.workload, (entry) => {
      this.#enrol(entry, -1);
      entry.entity = present ? entity : undefined;
      this.#enrol(entry, 1);
    });
  }

  #setInstance(instance: InstanceEntity, present: boolean): void {
    this.#edit(instance.workload, ({ entity, instances }) => {
      const memberships = entity ? membershipsOf(entity.definition) : [];
      const previous = instances.get(instance.instance);
      if (previous) {
        instances.delete(previous.instance);
        this.mention(previous.host).instances.delete(previous);
        this.#count(previous, memberships, -1);
      }
      if (present) {
        instances.set(instance.instance, instance);
        this.mention(instance.host).instances.add(instance);
        this.#count(instance, memberships, 1);
      }
    });
  }

  #edit(workload: string, change: (entry: Entry) => void): void {
    const entry = this.#workloads.get(workload) ?? { entity: undefined, instances: new Map() };
    change(entry);
    if (entry.entity || entry.instances.size > 0) this.#workloads.set(workload, entry);
    else this.#workloads.delete(workload);
  }

  #enrol({ entity, instances }: Entry, step: 1 | -1): void {
    for (const membership of entity ? membershipsOf(entity.definition) : []) {
      if (step > 0) this.groupCounts.use(membership, step);
      for (const { host } of instances.values()) this.groupCounts.count(membership, this.mention(host), step);
      if (step < 0) this.groupCounts.use(membership, step);
    }
  }

  #count(occupant: Occupant, memberships: readonly Membership[], step: 1 | -1): void {
    const host = this.mention(occupant.host);
    host.occupants += step;
    if (occupant.state !== 'running') host.starting += step;
    if (occupant.exclusive) host.exclusive += step;
    for (const membership of memberships) this.groupCounts.count(membership, host, step);
    for (const [name, amounts] of Object.entries(occupant.allocations)) {
      const provider = this.mention(name);
      for (const [resourceClass, amount] of Object.entries(amounts)) {
        const used = (provider.used.get(resourceClass) ?? 0) + amount * step;
        if (used === 0) provider.used.delete(resourceClass);
        else provider.used.set(resourceClass, used);
      }
      if (provider.root !== host) this.touch(provider);
      if (step < 0) this.tidy(provider);
    }
    this.touch(host);
    if (step < 0) this.tidy(host);
  }
}
