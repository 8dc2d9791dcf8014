import type { Allocations } from '@berth/api';
import type { Constraint } from '../constraints/constraint.ts';
import { CONSTRAINTS } from '../constraints/index.ts';
import { NO_SHARING_RULES, rulesInForce, type SharingRules } from '../constraints/sharing-rules.ts';
import type { FleetEntity, InstanceEntity, WorkloadEntity } from '../formats/entities.ts';
import type { GroupMembership } from '../model/groups.ts';
import type { Consumer, Occupant } from '../model/occupants.ts';
import { ExternalNames } from './external-names.ts';
import { setMember } from './provider-registry.ts';
import { Rebalances } from './rebalances.ts';
import { WorkloadRegistry } from './workload-registry.ts';

export type { Workload } from './workload.ts';

/**
 * The in-memory model of a cell: its providers, and the workloads on them. Usage is derived from the allocations. It
 * changes with the ledger, and with tentative changes that are undone later.
 */
export class Fleet extends WorkloadRegistry {
  /** The present time, from which durations count. Whoever decides on the fleet sets it first. */
  time = 0;
  /** The providers that have a drain. */
  readonly drains = new Set<string>();
  readonly rebalances = new Rebalances();
  readonly externalNames = new ExternalNames();
  readonly #tentativelyPlaced = new Set<Consumer>();
  readonly #pluginConstraints: readonly Constraint[];
  #constraints: readonly Constraint[];
  readonly #pluginRules: SharingRules;
  #sharingRules: SharingRules;

  constructor(pluginConstraints: readonly Constraint[] = [], pluginRules: Partial<SharingRules> = {}) {
    super();
    this.#pluginRules = rulesInForce({ ...NO_SHARING_RULES, ...pluginRules }, this.policy);
    this.#sharingRules = this.#pluginRules;
    this.#pluginConstraints = pluginConstraints;
    this.#constraints = [...CONSTRAINTS, ...pluginConstraints];
  }

  /** The built-in constraints, and those of the plugins that the policy has not switched off. */
  get constraints(): readonly Constraint[] {
    return this.#constraints;
  }

  get sharingRules(): SharingRules {
    return this.#sharingRules;
  }

  /** Whether the ledger has this very entity, and no tentative change has removed it. */
  isCounted(consumer: Consumer): boolean {
    const { workload } = consumer;
    const current =
      consumer.type === 'wait'
        ? this.wait(workload, consumer.instances[0] ?? 0)
        : this.entity(workload, consumer.instance);
    return current === consumer && !this.tentative.removed.has(consumer);
  }

  /**
   * Applies one ledger change. For a deletion, `present` is false and `entity` is the last value. Unless an instance
   * `isHeld` by the caller, later reads return a copy of it.
   */
  apply(entity: FleetEntity, present: boolean, isHeld = true): void {
    switch (entity.type) {
      case 'provider':
        this.setReport(entity.provider, present ? entity : undefined);
        break;
      case 'condition':
        this.pendingStops.replace(
          this.providerWithoutRefresh(entity.provider)?.condition,
          present ? entity : undefined,
        );
        this.setCondition(entity.provider, present ? entity : undefined);
        setMember(this.drains, entity.provider, present && entity.drain !== undefined);
        break;
      case 'load':
        this.setLoad(entity.provider, present ? entity : undefined);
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
      case 'identity':
      case 'declaration':
        this.externalNames.apply(entity, present);
        break;
      case 'policy':
        this.setPolicy(present ? entity : undefined);
        this.#constraints = [
          ...CONSTRAINTS,
          ...this.#pluginConstraints.filter(({ name }) => this.policy.constraints[name] !== false),
        ];
        this.#sharingRules = rulesInForce(this.#pluginRules, this.policy);
        break;
      case 'tenant':
        this.tenants.setSettings(entity.tenant, present ? entity : undefined);
        break;
      case 'share':
        this.tenants.setRecentUse(entity.tenant, present ? entity : undefined);
        break;
      case 'rebalance':
      case 'step':
        this.rebalances.apply(entity, present);
        break;
      case 'workload':
        this.setWorkload(entity.workload, present ? entity : undefined);
        break;
      case 'instance': {
        const { borrowed } = this.tenants;
        if (present) this.setInstance(entity, isHeld);
        else this.removeInstance(entity);
        if (this.tenants.borrowed > borrowed) this.tenants.borrowings += 1;
        break;
      }
      case 'wait':
        this.setWait(entity, present);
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
      this.tentative.added += delta;
      this.countAllocations(allocations, delta);
    };
    count(1);
    return () => count(-1);
  }

  /** Counts a reservation that is not in the ledger, until the returned function is called. */
  reserveTentatively(consumer: Consumer, workload: WorkloadEntity): () => void {
    this.countReservation(consumer, workload, 1);
    return () => this.countReservation(consumer, workload, -1);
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
    if (!this.definitionOf(instance.workload)?.groups || this.tentative.leaving.has(instance)) return () => {};
    const mark = (isLeaving: boolean): void => {
      const isCounted = this.isCounted(instance);
      if (isCounted) this.count(instance, -1);
      setMember(this.tentative.leaving, instance, isLeaving);
      if (isCounted) this.count(instance, 1);
    };
    mark(true);
    return () => mark(false);
  }

  /** Stops counting a ledger entity's reservation, until the returned function is called. */
  unreserveTentatively(consumer: Consumer): () => void {
    if (this.tentative.unreserved.has(consumer)) return () => {};
    const count = (delta: 1 | -1): void => {
      if (this.isCounted(consumer)) this.countReservation(consumer, this.workload(consumer.workload)?.entity, delta);
    };
    count(-1);
    this.tentative.unreserved.add(consumer);
    return () => {
      this.tentative.unreserved.delete(consumer);
      count(1);
    };
  }

  /** Stops counting a ledger entity, until the returned function is called or the ledger changes that entity. */
  removeTentatively(consumer: Consumer): () => void {
    if (!this.isCounted(consumer)) return () => {};
    this.count(consumer, -1);
    this.tentative.removed.add(consumer);
    return () => {
      if (this.tentative.removed.delete(consumer)) this.count(consumer, 1);
    };
  }

  #countTentative(occupant: Occupant, memberships: readonly GroupMembership[], delta: number): void {
    this.tentative.added += delta;
    this.countOccupant(occupant, memberships, delta);
  }
}
