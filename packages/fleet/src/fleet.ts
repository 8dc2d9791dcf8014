import { type Lookup, SparingMap } from '@berth/collections';
import {
  type FleetEntity,
  type InstanceEntity,
  priorityOf,
  type WaitEntity,
  type WorkloadEntity,
} from '@berth/contracts';
import { drawsOf } from './allocations.ts';
import type { Constraint } from './constraints/constraint.ts';
import { CONSTRAINTS } from './constraints/index.ts';
import { type Membership, membershipsOf } from './groups.ts';
import { include, Layout } from './layout.ts';
import { type Occupant, occupantsOf, providersUnder } from './occupants.ts';
import type { Provider } from './provider.ts';
import { rankOf } from './rank.ts';
import { Reservations, type Share } from './reservations.ts';

export interface Workload {
  readonly entity: WorkloadEntity;
  /** Those that have a place. */
  readonly instances: Lookup<number, InstanceEntity>;
  /** The others, by the first instance of each wait. */
  readonly waits: ReadonlyMap<number, WaitEntity>;
}

/** Instances and waits may be loaded before their workload is. */
interface Entry {
  entity: WorkloadEntity | undefined;
  readonly instances: SparingMap<number, InstanceEntity>;
  waits: Map<number, WaitEntity>;
}

/** What the ledger says takes room: an instance, or a wait's reservation. */
type Holding = InstanceEntity | WaitEntity;

/** Shared by the many workloads that never wait, and so never written to. */
const NO_WAITS = new Map<number, WaitEntity>();

/** The layout, and the workloads on it. Usage is always the sum of the allocations. */
export class Fleet extends Layout {
  readonly reservations = new Reservations();
  readonly #workloads = new Map<string, Entry>();
  readonly #lifted = new Set<Holding>();
  /** How many preemptible workloads there are at each priority. */
  readonly #preemptible = new Map<number, number>();
  readonly #added: readonly Constraint[];
  #constraints: readonly Constraint[];

  /** `added` are the plugins' constraints. */
  constructor(added: readonly Constraint[] = []) {
    super();
    this.#added = added;
    this.#constraints = [...CONSTRAINTS, ...added];
  }

  /** Those that hold under the present policy. */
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

  /** What the ledger says of a workload, or of one of its instances, which may have been loaded first. */
  record(workload: string, instance?: number): WorkloadEntity | InstanceEntity | undefined {
    const entry = this.#workloads.get(workload);
    return instance === undefined ? entry?.entity : entry?.instances.get(instance);
  }

  *records(): Generator<WorkloadEntity | InstanceEntity> {
    for (const { entity, instances } of this.#workloads.values()) {
      if (entity) yield entity;
      yield* instances.values();
    }
  }

  hasPreemptibleBelow(priority: number): boolean {
    for (const other of this.#preemptible.keys()) if (other < priority) return true;
    return false;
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
        this.#constraints = [
          ...CONSTRAINTS,
          ...this.#added.filter(({ name }) => this.policy.constraints[name] !== false),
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
  hold(occupant: Occupant, memberships: readonly Membership[]): () => void {
    for (const membership of memberships) this.groupCounts.use(membership, 1);
    this.#countOccupant(occupant, memberships, 1);
    return () => {
      this.#countOccupant(occupant, memberships, -1);
      for (const membership of memberships) this.groupCounts.use(membership, -1);
    };
  }

  /** The same for many that are alike, and in no group. */
  holdMany(occupant: Occupant, times: number): () => void {
    this.#countOccupant(occupant, [], times);
    return () => this.#countOccupant(occupant, [], -times);
  }

  /** Counts a reservation that is not in the ledger, until the returned function is called. */
  reserve(wait: WaitEntity, workload: WorkloadEntity): () => void {
    this.#countReservation(wait, workload, 1);
    return () => this.#countReservation(wait, workload, -1);
  }

  /** Stops counting what is in the ledger, until the returned function is called or the ledger changes it. */
  lift(holding: Holding): () => void {
    const entry = this.#workloads.get(holding.workload);
    if (!entry || this.#lifted.has(holding)) return () => {};
    this.#count(holding, entry.entity, -1);
    this.#lifted.add(holding);
    return () => {
      if (this.#lifted.delete(holding)) this.#count(holding, entry.entity, 1);
    };
  }

  #edit(workload: string, change: (entry: Entry) => void): void {
    const known = this.#workloads.get(workload);
    const entry = known ?? { entity: undefined, instances: new SparingMap(), waits: NO_WAITS };
    change(entry);
    if (!entry.entity && entry.instances.size + entry.waits.size === 0) this.#workloads.delete(workload);
    else if (!known) this.#workloads.set(workload, entry);
  }

  /** How a holding counts depends on its workload, so each is counted out under the old one and in under the new. */
  #setWorkload(entry: Entry, entity: WorkloadEntity | undefined): void {
    const holdings = [...entry.instances.values(), ...entry.waits.values()].filter(
      (holding) => !this.#lifted.has(holding),
    );
    if (entity) this.#enrol(entity, 1);
    for (const holding of holdings) {
      this.#count(holding, entry.entity, -1);
      this.#count(holding, entity, 1);
    }
    if (entry.entity) this.#enrol(entry.entity, -1);
    entry.entity = entity;
  }

  #replace<Kind extends Holding>(
    { entity }: Entry,
    holdings: Pick<SparingMap<number, Kind>, 'get' | 'set' | 'delete'>,
    key: number,
    next: Kind | undefined,
  ): void {
    const previous = holdings.get(key);
    if (previous && !this.#lifted.delete(previous)) this.#count(previous, entity, -1);
    if (next) this.#count(next, entity, 1);
    if (next) holdings.set(key, next);
    else holdings.delete(key);
  }

  #enrol({ definition }: WorkloadEntity, step: 1 | -1): void {
    for (const membership of membershipsOf(definition)) this.groupCounts.use(membership, step);
    if (definition.preemptible !== false) addTo(this.#preemptible, priorityOf(definition), step);
  }

  #count(holding: Holding, workload: WorkloadEntity | undefined, step: 1 | -1): void {
    if (holding.type === 'instance') this.#countInstance(holding, workload, step);
    else if (workload) this.#countReservation(holding, workload, step);
  }

  #countInstance(instance: InstanceEntity, workload: WorkloadEntity | undefined, step: 1 | -1): void {
    const memberships = workload ? membershipsOf(workload.definition) : [];
    for (const membership of memberships) this.groupCounts.enlist(membership, instance, step);
    for (const place of instance.move ? [instance, instance.move] : [instance]) {
      for (const name of providersUnder(place)) include(this.mention(name).instances, instance, step > 0);
    }
    for (const occupant of occupantsOf(instance)) this.#countOccupant(occupant, memberships, step);
  }

  #countOccupant(occupant: Occupant, memberships: readonly Membership[], step: number): void {
    const host = this.mention(occupant.host);
    host.occupants += step;
    if (occupant.state !== 'running') host.starting += step;
    if (occupant.exclusive) host.exclusive += step;
    for (const membership of memberships)
      this.groupCounts.count(membership, host, step, occupant.state === 'inbound');
    for (const [name, amounts] of Object.entries(occupant.allocations)) {
      const provider = name === host.name ? host : this.mention(name);
      for (const resourceClass in amounts)
        addTo(provider.used, resourceClass, (amounts[resourceClass] as number) * step);
      if (provider.root !== host) this.touch(provider);
      if (step < 0) this.tidy(provider);
    }
    this.touch(host);
    if (step < 0) this.tidy(host);
  }

  #countReservation(wait: WaitEntity, workload: WorkloadEntity, step: 1 | -1): void {
    if (!wait.reservation) return;
    const rank = rankOf(wait, workload);
    const shares = new Map<Provider, Share>();
    const shareOf = (name: string): Share => {
      const provider = this.mention(name);
      const share = shares.get(provider) ?? { rank, amounts: new Map(), instances: 0 };
      shares.set(provider, share);
      return share;
    };
    for (const { host, allocations } of wait.reservation.places) {
      shareOf(host).instances += 1;
      for (const [name, resourceClass, amount] of drawsOf(allocations))
        addTo(shareOf(name).amounts, resourceClass, amount);
    }
    for (const [provider, share] of shares) {
      provider.reserve(wait, step > 0 ? share : undefined);
      this.touch(provider);
      this.tidy(provider);
    }
    this.reservations.count(wait, rank, step);
  }
}

function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  const sum = (sums.get(key) ?? 0) + amount;
  if (sum === 0) sums.delete(key);
  else sums.set(key, sum);
}
