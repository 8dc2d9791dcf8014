// The sums that restart plans are checked against: what is placed for good, and what each plan adds to that.
import { getOrInsert } from '@berth/base';
import { domainOf, type GroupMembership, type Host } from '@berth/state';

/** One class on one provider, or the members of a group in one domain. */
export class Counter {
  placed = 0;
  limit = Number.POSITIVE_INFINITY;
  /** By plan. It is negative where a plan's loss takes members of a group away. */
  readonly planned = new Map<object, number>();
  #peak = 0;
  /** If so, `#peak` is only an upper bound. */
  #isPeakStale = false;

  get room(): number {
    return this.limit - this.placed;
  }

  /** The most that any plan adds. Only one loss happens at a time, so the plans share their room. */
  get peak(): number {
    if (!this.#isPeakStale) return this.#peak;
    let peak = 0;
    for (const amount of this.planned.values()) {
      peak = Math.max(peak, amount);
      if (peak === this.#peak) break;
    }
    [this.#peak, this.#isPeakStale] = [peak, false];
    return peak;
  }

  valueIn(plan: object): number {
    return this.placed + (this.planned.get(plan) ?? 0);
  }

  /** Adds to a plan's amount or, without a plan, to what is placed. */
  add(plan: object | undefined, delta: number): void {
    if (!plan) {
      this.placed += delta;
      return;
    }
    const before = this.planned.get(plan) ?? 0;
    if (before + delta === 0) this.planned.delete(plan);
    else this.planned.set(plan, before + delta);
    this.#isPeakStale ||= delta < 0 && before === this.#peak;
    this.#peak = Math.max(this.#peak, before + delta);
  }
}

/** The key for all of an affinity group's members. No domain's path is empty. */
const ALL = '';

/** The members of one hard group, without those that are preemptible and so would give way. */
export class GroupCounters {
  readonly #counters = new Map<string, Counter>();

  add(membership: GroupMembership, host: Host, plan: object | undefined, delta: number): void {
    for (const key of keysOf(membership, host)) {
      const counter = getOrInsert(this.#counters, key, () => new Counter());
      counter.add(plan, delta);
      if (counter.placed === 0 && counter.planned.size === 0) this.#counters.delete(key);
    }
  }

  /** Whether the rule holds around the host under the plan, with `further` more members there. */
  holds(membership: GroupMembership, host: Host, plan: object, further: 0 | 1): boolean {
    const [all, own] = keysOf(membership, host);
    if (all === undefined) return false;
    const members = this.#valueOf(all, plan);
    return own === undefined ? members + further <= membership.max : members === this.#valueOf(own, plan);
  }

  /** The plans that a new member on the host may conflict with. */
  plansAround(membership: GroupMembership, host: Host): Iterable<object> {
    const [key] = keysOf(membership, host);
    return (key !== undefined && this.#counters.get(key)?.planned.keys()) || [];
  }

  /** The domain where an affinity group has members under the plan. */
  domainIn(plan: object): string | undefined {
    for (const [key, counter] of this.#counters) if (key !== ALL && counter.valueIn(plan) > 0) return key;
    return undefined;
  }

  #valueOf(key: string, plan: object): number {
    return this.#counters.get(key)?.valueIn(plan) ?? 0;
  }
}

/** Anti-affinity bounds one sum. The other rules demand that two are equal: all the members, and those like this one. */
function keysOf({ policy, level, partition }: GroupMembership, host: Host): string[] {
  const domain = domainOf(host, level);
  if (domain === undefined) return [];
  if (policy === 'anti-affinity') return [domain];
  return policy === 'affinity' ? [ALL, domain] : [domain, `${domain}\n${partition}`];
}
