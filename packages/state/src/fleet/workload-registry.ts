import { type Allocations, type Definition, isPreemptibleWork, priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { EncodedWorkload } from '../columns/encoded-workload.ts';
import { NONE } from '../columns/table.ts';
import { staysIn } from '../columns/table-stays.ts';
import { packWorkloads, type WorkloadBlock, WorkloadUnpacker } from '../columns/workload-blocks.ts';
import { WorkloadTable } from '../columns/workload-table.ts';
import type { InstanceEntity, WaitEntity, WorkloadEntity } from '../formats/entities.ts';
import { TENANT_SEPARATOR, workloadNameOf } from '../formats/keys.ts';
import { amountsOfConsumer, useKindOf } from '../model/consumer-amounts.ts';
import { addToCount } from '../model/counts.ts';
import { type GroupMembership, membershipsOf } from '../model/groups.ts';
import { type Consumer, groupsOfMoveEnd, OWN_HOST, occupantsOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { Reservations, type ReservedAmounts } from '../model/reservations.ts';
import { SetIndex } from '../model/set-index.ts';
import { type SpareRoomPlans, type Stay, staysOf } from '../model/stays.ts';
import { assertUsageIsSumOfAllocations } from './invariants.ts';
import { PendingStops } from './pending-stops.ts';
import { ProviderUsage } from './provider-usage.ts';
import { amountsFreedBy, holdOf, reservedAmountsOf } from './reserved-amounts.ts';
import { Tenants } from './tenants.ts';
import { CurrentWorkload, type Workload } from './workload.ts';

const NO_GROUPS: readonly GroupMembership[] = [];

/** The workloads, their instances and their waits, and what those count for on the providers and in the groups. */
export class WorkloadRegistry extends ProviderUsage {
  readonly reservations = new Reservations();
  readonly pendingStops = new PendingStops();
  readonly tenants = new Tenants();
  /** While a whole state is read, its sums are not checked. */
  isLoading = false;
  /** Whoever decides on the fleet sets it first. */
  spareRoom: SpareRoomPlans | undefined;
  /** The tentative changes that decide how a ledger entity is counted. `Fleet` makes them. */
  protected readonly tentative = {
    added: 0,
    removed: new Set<Consumer>(),
    leaving: new Set<Consumer>(),
    unreserved: new Set<Consumer>(),
  };
  readonly #table = new WorkloadTable((name) => this.getOrCreate(name));
  readonly #waits = new Map<string, Map<number, WaitEntity>>();
  readonly #waitsByGroup = new SetIndex<WaitEntity>();
  readonly #waitsByPool = new SetIndex<WaitEntity>();
  readonly #qualifiedKeys = new SetIndex<string>();
  readonly #endTimes = new Map<string, number>();
  readonly #preemptibleByPriority = new Map<number, number>();

  get workloadCount(): number {
    return this.#table.size;
  }

  /** The placed instances. */
  get instanceCount(): number {
    return this.#table.instances.rows.size;
  }

  workload(name: string): Workload | undefined {
    const row = this.#table.names.find(name);
    return this.#table.hasEntity(row) ? new CurrentWorkload(this.#table, this.#waits, row, name) : undefined;
  }

  qualifiedKeysOf(name: string): ReadonlySet<string> {
    return this.#qualifiedKeys.get(name);
  }

  /** The `endsAt` of each workload that has one. */
  get endTimes(): ReadonlyMap<string, number> {
    return this.#endTimes;
  }

  /** Several times faster than reading it from `workload`. */
  definitionOf(workload: string): Definition | undefined {
    return this.#table.definitionAt(this.#table.names.find(workload));
  }

  /** The entity of a workload or of one of its instances. An instance is found even before its workload is loaded. */
  entity(workload: string, instance?: number): WorkloadEntity | InstanceEntity | undefined {
    const row = this.#table.names.find(workload);
    if (instance === undefined) return this.#table.entityAt(row, workload);
    const found = this.#table.findInstance(row, instance);
    return found === NONE ? undefined : this.#table.instances.entityAt(found);
  }

  wait(workload: string, firstInstance: number): WaitEntity | undefined {
    return this.#waits.get(workload)?.get(firstInstance);
  }

  hasWaits(workload: string): boolean {
    return this.#waits.has(workload);
  }

  /** A million take a second, so a caller should pause. It visits whatever is not deleted meanwhile. */
  *workloads(): Generator<Workload> {
    for (const row of this.#table.rowsWithEntity()) yield new CurrentWorkload(this.#table, this.#waits, row);
  }

  /** These two are for the view, which needs only text. */
  encodedWorkload(name: string): EncodedWorkload | undefined {
    const row = this.#table.names.find(name);
    return this.#table.hasEntity(row) ? new EncodedWorkload(this.#table, row, name, this.#waits.get(name)) : undefined;
  }

  *encodedWorkloads(): Generator<EncodedWorkload> {
    for (const row of this.#table.rowsWithEntity()) {
      const name = this.#table.names.text(row);
      yield new EncodedWorkload(this.#table, row, name, this.#waits.get(name));
    }
  }

  /** The instances that are on the host or moving to it, without building them. */
  instanceNamesOn(host: Provider): Array<[workload: string, instance: number]> {
    const { instances, names } = this.#table;
    const { workload, number } = instances.rows.columns;
    return instances.byProvider
      .rowsOn(host)
      .filter((row) => instances.hostAt(row) === host || instances.detailsAt(row).move?.host === host.name)
      .map((row) => [names.text(workload[row] as number), number[row] as number]);
  }

  *waits(): Generator<WaitEntity> {
    for (const waits of this.#waits.values()) yield* waits.values();
  }

  /** The instances that are not plain. Finding them among a million takes a millisecond. */
  irregularInstances(): InstanceEntity[] {
    return this.#table.irregularInstances();
  }

  instancesWhere(test: (definition: Definition) => boolean): InstanceEntity[] {
    return this.#table.instancesWhere(test);
  }

  /** Those of the ledger whose definition passes the test, without what a tentative change has removed. */
  stays(test: (definition: Definition) => boolean): Generator<Stay> {
    const waits = [...this.waits()].filter((wait) => !this.tentative.removed.has(wait));
    return staysIn(this.#table, waits, test, (row) => !this.#isRemoved(row));
  }

  /** Yields copies of the plain instances that have been starting since `time`, and returns when the next one began. */
  startingSince(time: number): Generator<InstanceEntity, number> {
    return this.#table.startingSince(time);
  }

  /** The last to arrive, oldest first. */
  newestWorkloads(count: number): WorkloadEntity[] {
    return this.#table.newest(count);
  }

  /**
   * Call it only when no instance that was read or applied earlier is still in use. V8 frees the target of a weak
   * reference only in a full collection, and after this those entities die young.
   */
  forgetInstanceObjects(): void {
    this.#table.instances.forgetUnpinned();
  }

  waitsInGroup({ group }: GroupMembership): ReadonlySet<WaitEntity> {
    return this.#waitsByGroup.get(group);
  }

  waitsWithShareOf(pool: string): ReadonlySet<WaitEntity> {
    return this.#waitsByPool.get(pool);
  }

  hasPreemptibleBelow(priority: number): boolean {
    for (const other of this.#preemptibleByPriority.keys()) if (other < priority) return true;
    return false;
  }

  /** The workloads and instances, for a snapshot. */
  packWorkloads(): Generator<WorkloadBlock> {
    return packWorkloads(this.#table);
  }

  /** Use it before any wait is loaded. */
  workloadUnpacker(): WorkloadUnpacker {
    return new WorkloadUnpacker(this.#table, {
      provider: (name) => this.getOrCreate(name),
      countWorkload: (row) => {
        this.#countDefinition(this.#table.definitionAt(row), 1);
        this.#index(row, 1);
      },
      countInstance: (row) => this.#countInstance(row, 1),
    });
  }

  /** Groups and priority come from the workload, so its consumers are counted again under the new definition. */
  protected setWorkload(name: string, entity: WorkloadEntity | undefined): void {
    this.#table.edit(name, (row) => {
      const before = this.#table.definitionAt(row);
      const instances = this.#table.instanceRows(row).filter((each) => !this.#isRemoved(each));
      const waits = [...(this.#waits.get(name)?.values() ?? [])].filter((wait) => !this.tentative.removed.has(wait));
      const countConsumers = (delta: 1 | -1): void => {
        for (const instance of instances) this.#countInstance(instance, delta);
        for (const wait of waits) this.count(wait, delta);
      };
      this.#countDefinition(entity?.definition, 1);
      countConsumers(-1);
      this.#index(row, -1, name);
      this.#table.setEntity(row, entity);
      this.#index(row, 1, name);
      countConsumers(1);
      this.#countDefinition(before, -1);
    });
  }

  /** Returns whether the instance was there. */
  removeInstance({ workload, instance }: Pick<InstanceEntity, 'workload' | 'instance'>): boolean {
    const { instances, names } = this.#table;
    const row = this.#table.findInstance(names.find(workload), instance);
    if (row === NONE) return false;
    const [{ allocations }, host] = [instances.detailsAt(row), instances.hostAt(row)];
    this.#table.edit(workload, (workloadRow) => {
      this.#clearInstance(row);
      this.#table.removeInstance(workloadRow, row);
    });
    this.#assertUsage(allocations, host);
    return true;
  }

  protected setInstance(entity: InstanceEntity, isHeld: boolean): void {
    const { instances } = this.#table;
    this.#table.edit(entity.workload, (workload) => {
      const known = this.#table.findInstance(workload, entity.instance);
      if (known !== NONE) this.#clearInstance(known);
      const row = known === NONE ? this.#table.addInstance(workload, entity.instance) : known;
      instances.fillFrom(row, entity);
      if (isHeld) instances.hold(row, entity);
      this.#countInstance(row, 1);
      this.#assertUsage(instances.detailsAt(row).allocations, instances.hostAt(row));
    });
  }

  protected setWait(wait: WaitEntity, present: boolean): void {
    const [first = 0] = wait.instances;
    const waits = getOrInsert(this.#waits, wait.workload, () => new Map());
    const previous = waits.get(first);
    if (previous && !this.tentative.removed.delete(previous)) this.count(previous, -1);
    if (present) this.count(wait, 1);
    if (present) waits.set(first, wait);
    else waits.delete(first);
    if (waits.size === 0) this.#waits.delete(wait.workload);
  }

  /** Starts or stops counting an entity of the ledger. */
  protected count(consumer: Consumer, delta: 1 | -1): void {
    const row = this.#table.names.find(consumer.workload);
    if (consumer.type === 'instance') this.#countInstance(this.#table.findInstance(row, consumer.instance), delta);
    else this.#countWait(consumer, this.#table.entityAt(row, consumer.workload), delta);
  }

  protected countReservation(consumer: Consumer, workload: WorkloadEntity | undefined, delta: 1 | -1): void {
    if (!workload || !consumer.reservation || this.tentative.unreserved.has(consumer)) return;
    const hold = holdOf(consumer, workload, this.policy);
    for (const [name, amounts] of reservedAmountsOf(consumer.reservation)) {
      const provider = this.getOrCreate(name);
      const freedBy: ReservedAmounts['freedBy'] = (time, byEviction) =>
        amountsFreedBy(time, byEviction, provider, this);
      provider.setReservation(consumer, delta > 0 ? { ...hold, amounts, freedBy } : undefined);
      this.markChanged(provider);
      this.dropIfUnreferenced(provider);
    }
    this.reservations.count(consumer, hold, workload.definition, delta);
  }

  #index(row: number, delta: 1 | -1, name?: string): void {
    const [definition, endsAt] = [this.#table.definitionAt(row), this.#table.endAt(row)];
    if (!definition || (definition.tenant ?? endsAt) === undefined) return;
    const key = name ?? this.#table.names.text(row);
    if (key.includes(TENANT_SEPARATOR)) this.#qualifiedKeys.count(workloadNameOf(key), key, delta);
    if (endsAt === undefined) return;
    this.tenants.setTimed(definition, key, delta > 0);
    if (delta > 0) this.#endTimes.set(key, endsAt);
    else this.#endTimes.delete(key);
  }

  #countUse(consumer: Consumer, definition: Definition | undefined, delta: 1 | -1, host?: Provider): void {
    if (!definition) return;
    this.tenants.count(definition, useKindOf(consumer, definition), amountsOfConsumer(consumer, definition), delta);
    const planner = this.spareRoom?.planner;
    if (planner) for (const stay of staysOf(consumer, definition, host?.name)) planner.count(stay, delta);
  }

  #clearInstance(row: number): void {
    const { instances } = this.#table;
    const host = instances.hostAt(row);
    if (this.#isRemoved(row)) this.tentative.removed.delete(instances.entityAt(row));
    else this.#countInstance(row, -1);
    instances.clear(row);
    this.dropIfUnreferenced(host);
  }

  #assertUsage(allocations: Allocations, host: Provider): void {
    if (this.isLoading || this.tentative.added + this.tentative.removed.size > 0) return;
    for (const name in allocations) {
      const provider = name === OWN_HOST ? host : this.providerWithoutRefresh(name);
      if (provider)
        assertUsageIsSumOfAllocations(provider, this.#table.instances, this.waitsWithShareOf(provider.name));
    }
  }

  #isRemoved(row: number): boolean {
    const held = this.tentative.removed.size > 0 ? this.#table.instances.heldAt(row) : undefined;
    return held !== undefined && this.tentative.removed.has(held);
  }

  #countDefinition(definition: Definition | undefined, delta: 1 | -1): void {
    if (!definition) return;
    if (definition.groups)
      for (const each of membershipsOf(definition)) this.groupsWithoutRefresh.reference(each, delta);
    if (isPreemptibleWork(definition)) addToCount(this.#preemptibleByPriority, priorityOf(definition), delta);
  }

  #countWait(wait: WaitEntity, workload: WorkloadEntity | undefined, delta: 1 | -1): void {
    for (const { group } of membershipsOf(workload?.definition ?? {})) this.#waitsByGroup.count(group, wait, delta);
    const { allocations = {} } = wait.shares ?? {};
    for (const pool of Object.keys(allocations)) this.#waitsByPool.count(pool, wait, delta);
    this.countAllocations(allocations, delta);
    this.countReservation(wait, workload, delta);
    this.#countUse(wait, workload?.definition, delta);
  }

  #countInstance(row: number, delta: 1 | -1): void {
    const { instances } = this.#table;
    const workload = instances.rows.columns.workload[row] as number;
    const definition = this.#table.definitionAt(workload);
    if (delta > 0) instances.list(row);
    else instances.unlist(row);
    this.#countUse(instances.detailsAt(row), definition, delta, instances.hostAt(row));
    // Most instances are in no index, and are counted without building their entity.
    if (instances.isPlain(row) && !definition?.groups) {
      this.countOccupant(instances.detailsAt(row), NO_GROUPS, delta, instances.hostAt(row));
      return;
    }
    const instance = instances.pin(row);
    const memberships = membershipsOf(definition ?? {});
    for (const membership of memberships) this.groupsWithoutRefresh.trackInstance(membership, instance, delta);
    const isLeaving = instance.move !== undefined || this.tentative.leaving.has(instance);
    for (const occupant of occupantsOf(instance))
      this.countOccupant(occupant, isLeaving ? groupsOfMoveEnd(occupant, memberships) : memberships, delta);
    if (instance.startsAfter || instance.move?.startsAfter) this.pendingStops.countHeld(instance, delta);
    if (instance.reservation) this.countReservation(instance, this.#table.entityAt(workload), delta);
  }
}
