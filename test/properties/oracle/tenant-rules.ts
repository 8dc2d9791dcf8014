// What tenants are owed, by brute force, in a fleet of plain hosts with one class. It follows docs/reference/tenants.md.
import type { Definition } from '@berth/api';
import type { Auditor } from '@berth/audit';
import type { InstanceEntity, WaitEntity } from '@berth/state';

type State = Auditor['state'];

/** Instances that want a host: a wait, or a boot that was refused. */
export interface Demand {
  readonly definition: Definition;
  readonly count: number;
  readonly wait?: WaitEntity;
}

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);
const sizeOf = ({ resources }: Definition): number => resources?.VCPU ?? 0;
const isPreemptible = ({ preemptible, startAt }: Definition): boolean => preemptible !== false && !startAt;

export class TenantRules {
  readonly #state: State;
  readonly #now: number;

  constructor(state: State, now: number) {
    this.#state = state;
    this.#now = now;
  }

  waits(): Demand[] {
    return [...this.#state.all('wait')].map((wait) => ({
      definition: this.#definitionOf(wait),
      count: wait.instances.length,
      wait,
    }));
  }

  /** Whether the limits and quotas surely admit it: all bookings count, whatever their times. */
  isAdmitted({ definition, count, wait }: Demand): boolean {
    const isRestart = (each: Demand['wait']): boolean => !!each && !each.whole && each.reason.code !== 'preempted';
    if (isRestart(wait)) return true;
    const granted = [
      ...[...this.#state.all('instance')].map((each) => ({ definition: this.#definitionOf(each), count: 1 })),
      ...this.waits().filter((each) => isRestart(each.wait) || each.definition.startAt),
      { definition, count },
    ];
    const totalOf = (list: readonly Demand[]): number => sum(list.map((each) => each.count * sizeOf(each.definition)));
    return this.#lineageOf(definition).every((tenant) => {
      const { limit, quota } = this.#state.get('tenant', tenant) ?? {};
      const own = granted.filter((each) => this.#lineageOf(each.definition).includes(tenant));
      const fixed = isPreemptible(definition) ? [] : own.filter((each) => !isPreemptible(each.definition));
      return totalOf(own) <= (limit?.VCPU ?? Infinity) && totalOf(fixed) <= (quota?.VCPU ?? Infinity);
    });
  }

  fitsFreeRoom(demand: Demand): boolean {
    const slots = this.#hosts().map((host) => this.#roomOn(host, demand, () => true) / sizeOf(demand.definition));
    return sum(slots.map((each) => Math.max(0, Math.floor(each)))) >= demand.count;
  }

  isWithinQuota({ definition, count }: Demand): boolean {
    const quota = this.#quotaOf(definition.tenant);
    return quota !== undefined && this.#placedOf(definition.tenant) + count * sizeOf(definition) <= quota;
  }

  /** Whether one instance fits on some host once borrowed work is evicted, in any order. */
  fitsByReclaiming(demand: Demand): boolean {
    const isAhead = (other: Demand): boolean => this.isWithinQuota(other) || !!other.wait?.reservation?.guarantor;
    return this.#hosts().some((host) => {
      const lacking = sizeOf(demand.definition) - this.#roomOn(host, demand, isAhead);
      return this.#canFree(lacking, host, this.#lossesOn(host, demand.definition.tenant), []);
    });
  }

  #canFree(lacking: number, host: string, losses: InstanceEntity[][], taken: InstanceEntity[]): boolean {
    if (lacking <= 0) return true;
    return losses.some((loss) => {
      const { tenant } = this.#definitionOf(loss[0] as InstanceEntity);
      const lost = this.#amountOf(taken.filter((each) => this.#definitionOf(each).tenant === tenant));
      if (this.#placedOf(tenant) - lost <= (this.#quotaOf(tenant) ?? 0)) return false;
      const freed = this.#amountOf(loss.filter((each) => each.host === host));
      const others = losses.filter((other) => other !== loss);
      return this.#canFree(lacking - freed, host, others, [...taken, ...loss]);
    });
  }

  /** What other tenants can lose on the host: single instances, and whole gangs. */
  #lossesOn(host: string, evictor: string | undefined): InstanceEntity[][] {
    return [...this.#state.all('workload')].flatMap(({ workload, definition }) => {
      const all = this.#state.instances.of(workload);
      const here = all.filter((instance) => instance.host === host);
      if (definition.tenant === evictor || !isPreemptible(definition) || here.length === 0) return [];
      return definition.gang ? [all] : here.map((instance) => [instance]);
    });
  }

  /** What is free, less the bookings that the demand may be in the way of, and the reservations that are ahead. */
  #roomOn(host: string, { definition, wait }: Demand, isAhead: (other: Demand) => boolean): number {
    const endsAt =
      (wait && this.#state.get('workload', wait.workload)?.endsAt) ??
      this.#now + 1000 * (definition.durationSeconds ?? Infinity);
    const holds = (other: Demand): boolean => {
      const { startAt } = other.definition;
      if (startAt === undefined) return isAhead(other);
      return Date.parse(startAt) <= this.#now || (!isPreemptible(definition) && endsAt > Date.parse(startAt));
    };
    const held = this.waits()
      .filter((other) => other.wait !== wait && holds(other))
      .flatMap((other) => other.wait?.reservation?.places ?? [])
      .map(({ allocations }) => allocations[host]?.VCPU ?? 0);
    const total = this.#state.get('provider', host)?.inventory?.VCPU?.total ?? 0;
    return total - this.#amountOf(this.#state.occupants.of(host)) - sum(held);
  }

  #hosts(): string[] {
    const names = Array.from(this.#state.all('provider'), ({ provider }) => provider);
    return names.filter((name) => (this.#state.get('condition', name)?.status ?? 'enabled') === 'enabled');
  }

  #placedOf(tenant: string | undefined): number {
    return this.#amountOf(
      [...this.#state.all('instance')].filter((each) => this.#definitionOf(each).tenant === tenant),
    );
  }

  #amountOf(instances: readonly InstanceEntity[]): number {
    return sum(instances.map((instance) => sizeOf(this.#definitionOf(instance))));
  }

  #quotaOf(tenant: string | undefined): number | undefined {
    return this.#state.get('tenant', tenant)?.quota?.VCPU;
  }

  /** There are at most two levels, and parents have no quota. */
  #lineageOf({ tenant }: Definition): string[] {
    return [tenant, this.#state.get('tenant', tenant)?.parent].flatMap((name) => name ?? []);
  }

  #definitionOf({ workload }: { workload: string }): Definition {
    return this.#state.get('workload', workload)?.definition ?? {};
  }
}
