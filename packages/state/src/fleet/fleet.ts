import { type Allocations, priorityOf } from '@berth/api';
import { type MapReader, SmallMap } from '@berth/base';
import type { Constraint } from '../constraints/constraint.ts';
import { CONSTRAINTS } from '../constraints/index.ts';
import type { FleetEntity, InstanceEntity, WaitEntity, WorkloadEntity } from '../formats/entities.ts';
import { type GroupMembership, membershipsOf } from '../model/groups.ts';
import {
  type Consumer,
  groupsOfMoveEnd,
  instanceNumbersIn,
  type Occupant,
  occupantsOf,
  providersOf,
} from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { Reservations, rankOf } from '../model/reservations.ts';
import { addToCount, assertUsageIsSumOfAllocations } from './invariants.ts';
import { PendingStops } from './pending-stops.ts';
import { ProviderRegistry, setMember } from './provider-registry.ts';
import { reservedAmountsOf } from './reserved-amounts.ts';
import { SetIndex } from './set-index.ts';

export interface Workload {
  readonly entity: WorkloadEntity;
  /** The placed instances, by number. */
  readonly instances: MapReader<number, InstanceEntity>;
  /** The waiting instances, keyed by the first instance number of each wait. */
  readonly waits: ReadonlyMap<number, WaitEntity>;
}

/** Instances and waits may be loaded before their workload's entity. */
interface WorkloadEntry {
  entity: WorkloadEntity | undefined;
  readonly instances: SmallMap<number, InstanceEntity>;
  waits: Map<number, WaitEntity>;
}

/** Shared by all workloads without waits to save memory, so it must never be modified. */
const NO_WAITS = new Map<number, WaitEntity>();

/** The in-memory model of a cell: its providers, and the workloads on them. Usage is derived from the allocations. */
export class Fleet extends ProviderRegistry {
  readonly reservations = new Reservations();
  readonly pendingStops = new PendingStops();
  readonly #waitsByGroup = new SetIndex<WaitEntity>();
  readonly #waitsByPool = new SetIndex<WaitEntity>();
  readonly #tentativelyPlaced = new Set<Consumer>();
  readonly #tentativelyLeaving = new Set<Consumer>();
  readonly #tentativelyUnreserved = new Set<Consumer>();
  readonly #workloads = new Map<string, WorkloadEntry>();
  readonly #tentativelyRemoved = new Set<Consumer>();
  readonly #preemptibleByPriority = new Map<number, number>();
  readonly #pluginConstraints: readonly Constraint[];
  #constraints: readonly Constraint[];
  #tentativelyAdded = 0;

  constructor(pluginConstraints: readonly Constraint[] = []) {
    super();
    this.#pluginConstraints = pluginConstraints;
    this.#constraints = [...CONSTRAINTS, ...pluginConstraints];
  }

  /** The built-in constraints, and those of the plugins that the policy has not switched off. */
  get constraints(): readonly Constraint[] {
    return this.#constraints;
  }

  workload(name: string): Workload | undefined {
    const entry = this.#workloads.get(name);
    return entry?.entity && (entry as Workload);
  }

  *workloads(): Generator<Workload> {
    for (const entry of this.#workloads.values()) if (entry.entity) yield entry as Workload;
  }

  /** The entity of a workload or of one of its instances. An instance is found even before its workload is loaded. */
  entity(workload: string, instance?: number): WorkloadEntity | InstanceEntity | undefined {
    const entry = this.#workloads.get(workload);
    return instance === undefined ? entry?.entity : entry?.instances.get(instance);
  }

  *entities(): Generator<WorkloadEntity | InstanceEntity> {
    for (const { entity, instances } of this.#workloads.values()) {
      if (entity) yield entity;
      yield* instances.values();
    }
  }

  waitsInGroup({ group }: GroupMembership): ReadonlySet<WaitEntity> {
    return this.#waitsByGroup.get(group);
  }

  waitsWithShareOf(pool: string): ReadonlySet<WaitEntity> {
    return this.#waitsByPool.get(pool);
  }

  /** Whether the ledger has this very entity, and no tentative change has removed it. */
  isCounted(consumer: Consumer): boolean {
    const entry = this.#workloads.get(consumer.workload);
    const [first = 0] = instanceNumbersIn(consumer);
    const current = consumer.type === 'wait' ? entry?.waits.get(first) : entry?.instances.get(first);
    return current === consumer && !this.#tentativelyRemoved.has(consumer);
  }

  hasPreemptibleBelow(priority: number): boolean {
    for (const other of this.#preemptibleByPriority.keys()) if (other < priority) return true;
    return false;
  }

  /** Applies one ledger change. For a deletion, `present` is false and `entity` is the last value. */
  apply(entity: FleetEntity, present: boolean): void {
    switch (entity.type) {
      case 'provider':
        this.setReport(entity.provider, present ? entity : undefined);
        break;
      case 'condition':
        this.pendingStops.replace(
          this.providerWithoutRefresh(entity.provider)?.condition,
          present ? entity : undefined,
        );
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
        this.#constraints = [
          ...CONSTRAINTS,
          ...this.#pluginConstraints.filter(({ name }) => this.policy.constraints[name] !== false),
        ];
        break;
      case 'workload':
        this.#edit(entity.workload, (entry) => this.#setWorkload(entry, present ? entity : undefined));
        break;
      case 'instance':
        this.#edit(entity.workload, (entry) =>
          this.#replace(entry, entry.instances, entity.instance, present ? entity : undefined),
        );
        break;
      case 'wait':
        this.#edit(entity.workload, (entry) => {
          if (entry.waits === NO_WAITS) entry.waits = new Map();
          this.#replace(entry, entry.waits, entity.instances[0] ?? 0, present ? entity : undefined);
        });
        break;
    }
  }

  /** Counts an instance that is not in the ledger, until the returned function is called. */
  addTentatively(occupant: Occupant, memberships: readonly GroupMembership[]): () => void {
    for (const membership of memberships) this.groupsWithoutRefresh.reference(membership, 1);
    this.#countTentative(occupant, memberships, 1);
    return () => {
      this.#countTentative(occupant, memberships, -1);
      for (const membership of memberships) this.groupsWithoutRefresh.reference(membership, -1);
    };
  }

  /** Like `addTentatively`, for many identical instances that are in no group. */
  addManyTentatively(occupant: Occupant, times: number): () => void {
    this.#countTentative(occupant, [], times);
    return () => this.#countTentative(occupant, [], -times);
  }

  /** Counts allocations without a host, until the returned function is called. */
  holdTentatively(allocations: Allocations): () => void {
    const count = (delta: 1 | -1): void => {
      this.#tentativelyAdded += delta;
      this.#countAllocations(allocations, delta);
    };
    count(1);
    return () => count(-1);
  }

  /** Counts a reservation that is not in the ledger, until the returned function is called. */
  reserveTentatively(consumer: Consumer, workload: WorkloadEntity): () => void {
    this.#countReservation(consumer, workload, 1);
    return () => this.#countReservation(consumer, workload, -1);
  }

  markPlacedTentatively(consumer: Consumer): () => void {
    if (this.isPlacedTentatively(consumer)) return () => {};
    this.#tentativelyPlaced.add(consumer);
    return () => void this.#tentativelyPlaced.delete(consumer);
  }

  isPlacedTentatively(consumer: Consumer): boolean {
    return this.#tentativelyPlaced.has(consumer);
  }

  /** Stops counting an instance's present place in its soft groups, until the returned function is called. */
  markLeavingTentatively(instance: InstanceEntity): () => void {
    const entry = this.#workloads.get(instance.workload);
    if (!entry?.entity?.definition.groups || this.#tentativelyLeaving.has(instance)) return () => {};
    const mark = (isLeaving: boolean): void => {
      const isCounted = this.isCounted(instance);
      if (isCounted) this.#countInstance(instance, entry.entity, -1);
      setMember(this.#tentativelyLeaving, instance, isLeaving);
      if (isCounted) this.#countInstance(instance, entry.entity, 1);
    };
    mark(true);
    return () => mark(false);
  }

  /** Stops counting a ledger entity's reservation, until the returned function is called. */
  unreserveTentatively(consumer: Consumer): () => void {
    if (this.#tentativelyUnreserved.has(consumer)) return () => {};
    const count = (delta: 1 | -1): void => {
      const workload = this.#workloads.get(consumer.workload)?.entity;
      if (workload && this.isCounted(consumer)) this.#countReservation(consumer, workload, delta);
    };
    count(-1);
    this.#tentativelyUnreserved.add(consumer);
    return () => {
      this.#tentativelyUnreserved.delete(consumer);
      count(1);
    };
  }

  /** Stops counting a ledger entity, until the returned function is called or the ledger changes that entity. */
  removeTentatively(consumer: Consumer): () => void {
    const entry = this.#workloads.get(consumer.workload);
    if (!entry || this.#tentativelyRemoved.has(consumer)) return () => {};
    this.#count(consumer, entry.entity, -1);
    this.#tentativelyRemoved.add(consumer);
    return () => {
      if (this.#tentativelyRemoved.delete(consumer)) this.#count(consumer, entry.entity, 1);
    };
  }

  #edit(workload: string, change: (entry: WorkloadEntry) => void): void {
    const known = this.#workloads.get(workload);
    const entry = known ?? { entity: undefined, instances: new SmallMap(), waits: NO_WAITS };
    change(entry);
    if (!entry.entity && entry.instances.size + entry.waits.size === 0) this.#workloads.delete(workload);
    else if (!known) this.#workloads.set(workload, entry);
  }

  /** Groups and priority come from the workload, so its consumers are counted again under the new definition. */
  #setWorkload(entry: WorkloadEntry, entity: WorkloadEntity | undefined): void {
    const consumers = [...entry.instances.values(), ...entry.waits.values()].filter(
      (consumer) => !this.#tentativelyRemoved.has(consumer),
    );
    if (entity) this.#countWorkload(entity, 1);
    for (const consumer of consumers) {
      this.#count(consumer, entry.entity, -1);
      this.#count(consumer, entity, 1);
    }
    if (entry.entity) this.#countWorkload(entry.entity, -1);
    entry.entity = entity;
  }

  #replace<Kind extends Consumer>(
    { entity }: WorkloadEntry,
    consumers: Pick<SmallMap<number, Kind>, 'get' | 'set' | 'delete'>,
    key: number,
    next: Kind | undefined,
  ): void {
    const previous = consumers.get(key);
    if (previous && !this.#tentativelyRemoved.delete(previous)) this.#count(previous, entity, -1);
    if (next) this.#count(next, entity, 1);
    if (next) consumers.set(key, next);
    else consumers.delete(key);
    const changed = next ?? previous;
    if (changed?.type !== 'instance' || this.#tentativelyAdded + this.#tentativelyRemoved.size > 0) return;
    for (const name in changed.allocations) {
      const provider = this.providerWithoutRefresh(name);
      if (provider) assertUsageIsSumOfAllocations(provider, this.waitsWithShareOf(name));
    }
  }

  #countTentative(occupant: Occupant, memberships: readonly GroupMembership[], delta: number): void {
    this.#tentativelyAdded += delta;
    this.#countOccupant(occupant, memberships, delta);
  }

  #countWorkload({ definition }: WorkloadEntity, delta: 1 | -1): void {
    for (const membership of membershipsOf(definition)) this.groupsWithoutRefresh.reference(membership, delta);
    if (definition.preemptible !== false) addToCount(this.#preemptibleByPriority, priorityOf(definition), delta);
  }

  #count(consumer: Consumer, workload: WorkloadEntity | undefined, delta: 1 | -1): void {
    if (consumer.type === 'instance') this.#countInstance(consumer, workload, delta);
    else this.#countWait(consumer, workload, delta);
    if (workload && consumer.reservation) this.#countReservation(consumer, workload, delta);
  }

  #countWait(wait: WaitEntity, workload: WorkloadEntity | undefined, delta: 1 | -1): void {
    for (const { group } of membershipsOf(workload?.definition ?? {})) this.#waitsByGroup.count(group, wait, delta);
    const { allocations = {} } = wait.shares ?? {};
    for (const pool of Object.keys(allocations)) this.#waitsByPool.count(pool, wait, delta);
    this.#countAllocations(allocations, delta);
  }

  #countInstance(instance: InstanceEntity, workload: WorkloadEntity | undefined, delta: 1 | -1): void {
    const memberships = workload ? membershipsOf(workload.definition) : [];
    for (const membership of memberships) this.groupsWithoutRefresh.trackInstance(membership, instance, delta);
    for (const place of instance.move ? [instance, instance.move] : [instance]) {
      for (const name of providersOf(place)) setMember(this.getOrCreate(name).instances, instance, delta > 0);
    }
    const isLeaving = instance.move !== undefined || this.#tentativelyLeaving.has(instance);
    for (const occupant of occupantsOf(instance))
      this.#countOccupant(occupant, isLeaving ? groupsOfMoveEnd(occupant, memberships) : memberships, delta);
    if (instance.startsAfter || instance.move?.startsAfter) this.pendingStops.countHeld(instance, delta);
  }

  #countOccupant(occupant: Occupant, memberships: readonly GroupMembership[], delta: number): void {
    const host = this.getOrCreate(occupant.host);
    if (!occupant.isHandover) host.occupants += delta;
    if (occupant.state !== 'running') host.starting += delta;
    if (occupant.exclusive) host.exclusive += delta;
    for (const membership of memberships)
      this.groupsWithoutRefresh.count(membership, host, delta, occupant.state === 'inbound');
    this.#countAllocations(occupant.allocations, delta, host);
    this.markChanged(host);
    if (delta < 0) this.dropIfUnreferenced(host);
  }

  #countAllocations(allocations: Allocations, delta: number, host?: Provider): void {
    for (const [name, amounts] of Object.entries(allocations)) {
      const provider = name === host?.name ? host : this.getOrCreate(name);
      for (const resourceClass in amounts)
        addToCount(provider.used, resourceClass, (amounts[resourceClass] as number) * delta);
      provider.tree?.usage?.allocationsChanged(provider);
      if (provider.root !== host) this.markChanged(provider);
      if (delta < 0) this.dropIfUnreferenced(provider);
    }
  }

  #countReservation(consumer: Consumer, workload: WorkloadEntity, delta: 1 | -1): void {
    if (!consumer.reservation || this.#tentativelyUnreserved.has(consumer)) return;
    const rank = rankOf(consumer, workload);
    for (const [name, reserved] of reservedAmountsOf(consumer.reservation, rank)) {
      const provider = this.getOrCreate(name);
      provider.setReservation(consumer, delta > 0 ? reserved : undefined);
      this.markChanged(provider);
      this.dropIfUnreferenced(provider);
    }
    this.reservations.count(consumer, rank, delta);
  }
}
