// Holdings against their bounds, now and at the start of each booking: limits, quotas and booked providers.
import type { Problem } from './finding.ts';
import { type Holding, type Holdings, sumKeyOf, totalOf } from './holdings.ts';
import { capacityOf, isEnforced } from './limits.ts';
import { keyOf } from './records.ts';
import type { Changes, ReplayedState } from './replayed-state.ts';
import { lineageOf, settingOf, subtreeOf } from './tenants.ts';

/** What the holdings of a provider, or of a tenant and all below it, must fit in. */
interface Bound extends Pick<Holding, 'measure' | 'owner' | 'resourceClass'> {
  readonly max: number;
  /** The holdings under this bound of the workloads that are being checked. */
  readonly before: Holding[];
  readonly after: Holding[];
}

/** All the bounds that are exceeded, whatever the cause. */
export function checkBounds(holdings: Holdings, state: ReplayedState, now: number): Problem[] {
  return boundsOf([], holdings.all(), state).flatMap((bound) => checkBound(bound, holdings, state, now));
}

/**
 * The bounds that one commit has exceeded further. `before` has the earlier holdings of the workloads that it changed.
 * The commit must have applied no command.
 */
export function checkGrowth(
  before: ReadonlyMap<string, readonly Holding[]>,
  changes: Changes,
  holdings: Holdings,
  state: ReplayedState,
  now: number,
): Problem[] {
  const isFixed = (provider: string): boolean =>
    isEnforced(provider, state) && !changes.has(keyOf('provider', state.roots.of(provider)[0]?.provider));
  const after = [...before.keys()].flatMap((workload) => holdings.of(workload));
  return boundsOf([...before.values()].flat(), after, state)
    .filter(({ measure, owner }) => measure !== 'provider' || isFixed(owner))
    .flatMap((bound) => checkBound(bound, holdings, state, now));
}

function boundsOf(before: readonly Holding[], after: readonly Holding[], state: ReplayedState): Bound[] {
  const bounds = new Map<string, Bound>();
  for (const [side, list] of [['before', before] as const, ['after', after] as const]) {
    for (const holding of list) {
      const { measure, resourceClass } = holding;
      if (measure === 'placed') continue;
      for (const owner of measure === 'provider' ? [holding.owner] : lineageOf(holding.owner, state)) {
        const key = sumKeyOf({ measure, owner, resourceClass });
        const max =
          bounds.get(key)?.max ??
          (measure === 'provider'
            ? capacityOf(owner, resourceClass, state)
            : settingOf(owner, measure, resourceClass, state));
        if (max === undefined) continue;
        if (!bounds.has(key)) bounds.set(key, { measure, owner, resourceClass, max, before: [], after: [] });
        bounds.get(key)?.[side].push(holding);
      }
    }
  }
  return [...bounds.values()];
}

function checkBound(bound: Bound, holdings: Holdings, state: ReplayedState, now: number): Problem[] {
  const { measure, owner, resourceClass, max, before, after } = bound;
  const owners = measure === 'provider' ? [owner] : [...subtreeOf(owner, state)];
  const sums = owners.map((each) => holdings.sum(measure, each, resourceClass));
  const total = sums.reduce((sum, each) => sum + each.total, 0);
  if (total <= max) return [];
  const timed = sums.flatMap((sum) => [...sum.timed]);
  const lasting = total - totalOf(timed);
  // A sum rises only where a booking starts. What a provider has given out now is for the rule `capacity`.
  const starts = timed.flatMap(({ from }) => (from === undefined ? [] : Math.max(from, now)));
  for (const time of [...new Set(measure === 'provider' ? starts : [now, ...starts])].sort((a, b) => a - b)) {
    const amount = lasting + amountAt(timed, time);
    if (amount > max && amountAt(after, time) > amountAt(before, time))
      return [problemOf(bound, amount, time === now ? '' : ` at ${new Date(time).toISOString()}`)];
  }
  return [];
}

function amountAt(holdings: readonly Holding[], time: number): number {
  return totalOf(holdings.filter(({ from = time, until = Number.POSITIVE_INFINITY }) => from <= time && time < until));
}

function problemOf({ measure, owner, resourceClass, max }: Bound, amount: number, when: string): Problem {
  const has = `${owner} has ${amount} ${resourceClass}`;
  if (measure === 'limit') return { rule: 'tenant-limit', message: `the tenant ${has}${when}, and a limit of ${max}` };
  const fixed = `${has} that is booked or can't be preempted${when}`;
  return measure === 'quota'
    ? { rule: 'quota', message: `the tenant ${fixed}, and a quota of ${max}` }
    : { rule: 'booking', message: `${fixed}, and a capacity of ${max}` };
}
