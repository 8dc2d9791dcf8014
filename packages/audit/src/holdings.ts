// What each workload counts for, and from when to when: in its tenant's limit and quota, and on its providers.
import type { Allocations, Resources } from '@berth/api';
import type { WaitEntity, WorkloadEntity } from '@berth/state/formats';
import { heldBy, type ReplayedState, usageOf } from './replayed-state.ts';

/**
 * Of a tenant: `placed` is what its instances have, `limit` what counts against its limit, and `quota` the part of that
 * which can't be preempted. Of a provider: `provider` is what is booked there or can't be preempted.
 */
export type Measure = 'placed' | 'limit' | 'quota' | 'provider';

export interface Holding {
  readonly measure: Measure;
  /** A tenant or a provider. */
  readonly owner: string;
  readonly resourceClass: string;
  readonly amount: number;
  /** Only a booking that is not placed yet has a start. */
  readonly from?: number;
  readonly until?: number;
}

export interface Sum {
  /** Of all the holdings, whatever their times. */
  total: number;
  /** Those with a start or an end. */
  readonly timed: Set<Holding>;
}

/** The holdings of all workloads, summed by measure, owner and class. */
export class Holdings {
  readonly #byWorkload = new Map<string, readonly Holding[]>();
  readonly #sums = new Map<string, Sum>();

  of(workload: string): readonly Holding[] {
    return this.#byWorkload.get(workload) ?? [];
  }

  all(): Holding[] {
    return [...this.#byWorkload.values()].flat();
  }

  sum(measure: Measure, owner: string, resourceClass: string): Sum {
    return this.#sums.get(sumKeyOf({ measure, owner, resourceClass })) ?? { total: 0, timed: new Set() };
  }

  /** Counts the workload again, as `state` now has it. */
  recount(workload: string, state: ReplayedState): void {
    const entity = state.get('workload', workload);
    const holdings = entity ? holdingsOf(entity, state) : [];
    for (const holding of this.of(workload)) this.#add(holding, -1);
    for (const holding of holdings) this.#add(holding, 1);
    if (holdings.length > 0) this.#byWorkload.set(workload, holdings);
    else this.#byWorkload.delete(workload);
  }

  #add(holding: Holding, sign: 1 | -1): void {
    const sum = this.sum(holding.measure, holding.owner, holding.resourceClass);
    sum.total += sign * holding.amount;
    if ((holding.from ?? holding.until) !== undefined) sum.timed[sign > 0 ? 'add' : 'delete'](holding);
    if (sum.total > 0) this.#sums.set(sumKeyOf(holding), sum);
    else this.#sums.delete(sumKeyOf(holding));
  }
}

export function sumKeyOf({ measure, owner, resourceClass }: Omit<Holding, 'amount'>): string {
  return `${measure}\n${owner}\n${resourceClass}`;
}

export function isPreemptible({ definition: { preemptible, startAt } }: WorkloadEntity): boolean {
  return preemptible !== false && startAt === undefined;
}

export function totalOf(holdings: Iterable<Holding>): number {
  return [...holdings].reduce((sum, { amount }) => sum + amount, 0);
}

/** By class, what one instance has. If it is moving, the larger end counts. */
export function amountsOf(places: readonly Allocations[]): Resources {
  const amounts = new Map<string, number>();
  for (const allocations of places)
    for (const [name, amount] of Object.entries(sumOf(Object.values(allocations))))
      amounts.set(name, Math.max(amount, amounts.get(name) ?? 0));
  return Object.fromEntries(amounts);
}

function holdingsOf(workload: WorkloadEntity, state: ReplayedState): Holding[] {
  const { tenant, startAt } = workload.definition;
  if (tenant === undefined && isPreemptible(workload)) return [];
  const [instances, waits] = [state.instances.of(workload.workload), state.waits.of(workload.workload)];
  const from = startAt !== undefined && instances.length === 0 ? Date.parse(startAt) : undefined;
  const times = { from, until: workload.endsAt };
  const holdings = new Map<string, Holding>();
  const hold = (measure: Measure, owner: string, amounts: Resources): void => {
    for (const [resourceClass, amount] of Object.entries(amounts)) {
      const key = sumKeyOf({ measure, owner, resourceClass });
      const sum = amount + (holdings.get(key)?.amount ?? 0);
      if (sum > 0) holdings.set(key, { measure, owner, resourceClass, amount: sum, ...times });
    }
  };
  if (tenant !== undefined) {
    const placed = sumOf(instances.map((instance) => amountsOf(heldBy(instance))));
    // A boot that waits has been granted nothing yet, unless it is a booking. What was preempted has lost its grant.
    const granted = waits.filter(
      ({ whole, reason }) => (!whole && reason.code !== 'preempted') || startAt !== undefined,
    );
    const counted = sumOf([placed, ...granted.map((wait) => needsOf(wait, workload))]);
    hold('placed', tenant, placed);
    hold('limit', tenant, counted);
    if (!isPreemptible(workload)) hold('quota', tenant, counted);
  }
  if (isPreemptible(workload)) return [...holdings.values()];
  for (const consumer of [...instances, ...waits])
    for (const { provider, resourceClass, amount } of usageOf(consumer).values())
      hold('provider', provider, { [resourceClass]: amount });
  // A booking that has lost its room may reserve behind blockers, as any wait does, and that promises nothing.
  const booked = startAt === undefined ? [] : waits.filter(({ reservation }) => reservation?.blockers === 0);
  for (const { reservation, shares } of booked)
    for (const [provider, amounts] of reservation?.places.flatMap((place) => Object.entries(place.allocations)) ?? [])
      if (!shares?.allocations[provider]) hold('provider', provider, amounts);
  return [...holdings.values()];
}

function needsOf({ instances, size }: WaitEntity, { definition }: WorkloadEntity): Resources {
  const parts = (definition.parts ?? []).flatMap(({ resources = {}, count = 1 }) => Array(count).fill(resources));
  const each = sumOf([size ?? definition.resources ?? {}, ...parts]);
  return Object.fromEntries(Object.entries(each).map(([name, amount]) => [name, amount * instances.length]));
}

function sumOf(list: readonly Resources[]): Resources {
  const sums = new Map<string, number>();
  for (const amounts of list)
    for (const [name, amount] of Object.entries(amounts)) sums.set(name, amount + (sums.get(name) ?? 0));
  return Object.fromEntries(sums);
}
