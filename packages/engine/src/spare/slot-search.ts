// Finds slots for a plan: first fit, the hardest kinds first. All plans try the hosts in one order, so they share room.
import { sumOf } from '@berth/base';
import { addAmounts } from '@berth/state';
import type { HardGroup, Kind } from './kinds.ts';
import { hardestFirst } from './kinds.ts';
import type { Journal, RestartPlan } from './restart-plan.ts';
import type { Site, Sites } from './sites.ts';

/**
 * Pays for the retries, in slots that are found again. New instances and time earn it, so a flood of requests that don't
 * fit has a bounded average cost. In a small cell, a trial's small retries are free.
 */
const CREDIT = { initial: 50_000, max: 3000, perStay: 5, perMs: 1 };
const FREE = { hosts: 64, slots: 256 };
/** Plans that are made for the work as it is try harder than admission does, so that a new process finds them again. */
const MAX_NEW_STARTS = { trial: 6, actual: 48 };
const MAX_DOMAINS_PER_GROUP = 64;
/** Each new start begins at another host: this fraction of the fleet further on, which spreads them evenly. */
const GOLDEN_RATIO = 0.618_034;

export class SlotSearch {
  #credit = CREDIT.initial;
  #earnedAt = 0;
  readonly #sites: Sites;
  readonly #journal: Journal;

  constructor(sites: Sites, journal: Journal) {
    this.#sites = sites;
    this.#journal = journal;
  }

  earn(stays: number, time: number): void {
    const saved = Math.min(CREDIT.max, this.#credit + Math.max(0, time - this.#earnedAt) * CREDIT.perMs);
    [this.#credit, this.#earnedAt] = [Math.max(this.#credit, saved + stays * CREDIT.perStay), time];
  }

  /** Returns false if the credit doesn't cover it. */
  spend(slots: number, isTrial: boolean): boolean {
    if (isTrial) this.#credit = Math.min(this.#credit, CREDIT.max);
    if (isTrial && slots <= FREE.slots && this.#sites.inOrder.length <= FREE.hosts) return true;
    if (slots > this.#credit) return false;
    this.#credit -= slots;
    return true;
  }

  /** Adds what fits beside the plan's slots. If that is not all, it tries to make the plan anew. */
  complete(plan: RestartPlan, isTrial: boolean): void {
    const kinds = hardestFirst([...plan.unsettled].filter((kind) => plan.lackOf(kind) > 0));
    const failed = kinds.filter((kind) => !this.#fill(plan, kind));
    // A plan that was incomplete before must leave credit for the others.
    const mayRetry = plan.knownMissing === 0 || (!isTrial && this.#credit > CREDIT.max / 2);
    if (failed[0] && mayRetry && failed.every((kind) => this.#hasAnyHost(kind)))
      this.#startAgain(plan, failed[0], isTrial);
    plan.trim();
  }

  /** Each start puts first the kind that the one before failed at. */
  #startAgain(plan: RestartPlan, first: Kind, isTrial: boolean): void {
    const starts = plan.size > 1 ? MAX_NEW_STARTS[isTrial ? 'trial' : 'actual'] : 0;
    const { length } = this.#journal.edits;
    let kinds = hardestFirst([...plan.entries.keys()]);
    for (let start = 0; start < starts && this.spend(plan.size, isTrial); start++) {
      plan.giveUp(kinds);
      const offset = Math.floor(((Math.max(0, start - 1) * GOLDEN_RATIO) % 1) * this.#sites.inOrder.length);
      for (const { shape } of kinds) plan.cursors.set(shape, offset);
      const failed = kinds.find((kind) => !this.#fill(plan, kind));
      if (!failed) return;
      if (failed === kinds[0] && failed === first) break;
      kinds = [failed, ...kinds.filter((kind) => kind !== failed)];
    }
    this.#journal.rollBack(length);
  }

  #hasAnyHost({ shape }: Kind): boolean {
    return shape.nextUseful(0) < this.#sites.inOrder.length;
  }

  #fill(plan: RestartPlan, kind: Kind): boolean {
    return this.#addSlots(plan, kind) || (kind.affinity !== undefined && this.#moveGroup(plan, kind.affinity));
  }

  #addSlots(plan: RestartPlan, kind: Kind, shortlist?: readonly Site[]): boolean {
    while (plan.lackOf(kind) > 0) {
      const hosts = shortlist ?? this.#shortlistFor(plan, kind);
      if (!hosts) {
        if (this.#addSlot(plan, kind)) continue;
        return false;
      }
      for (const site of hosts) while (plan.lackOf(kind) > 0 && plan.tryHost(kind, site));
      break;
    }
    return plan.lackOf(kind) <= 0;
  }

  /** An affinity group that loses all its members may restart in any domain that has room for them all. */
  #moveGroup(plan: RestartPlan, { membership, counters }: HardGroup): boolean {
    const { length } = this.#journal.edits;
    const isMember = (kind: Kind): boolean => kind.groups.some((group) => group.counters === counters);
    const kinds = hardestFirst([...plan.entries.keys()].filter(isMember));
    plan.giveUp(kinds);
    const emptied = this.#journal.edits.length;
    const totals = new Map<string, number>();
    for (const kind of kinds) addAmounts(totals, kind.shape.needs.totals, plan.lackOf(kind));
    const anchor = counters.domainIn(plan);
    let tries = 0;
    for (const [domain, all] of this.#sites.byDomain(membership.level)) {
      if (domain === undefined || (anchor ?? domain) !== domain) continue;
      const hosts = all.filter(
        (site) => kinds.some(({ shape }) => shape.mayUse(site)) && !site.isExcludedBy(plan.loss),
      );
      if ([...totals].some(([name, amount]) => sumOf(hosts, (site) => site.roomIn(plan, name)) < amount)) continue;
      if (kinds.every((kind) => this.#addSlots(plan, kind, hosts))) return true;
      this.#journal.rollBack(emptied);
      if (++tries === MAX_DOMAINS_PER_GROUP) break;
    }
    this.#journal.rollBack(length);
    return false;
  }

  #addSlot(plan: RestartPlan, kind: Kind): boolean {
    const { shape } = kind;
    const hosts = this.#sites.inOrder;
    const cursor = plan.cursors.get(shape) ?? 0;
    let hasSkipped = false;
    for (const [from, to] of [
      [cursor, hosts.length],
      [0, cursor],
    ] as const) {
      for (let index = shape.nextUseful(from); index < to; index = shape.nextUseful(index + 1)) {
        const site = hosts[index] as Site;
        if (!hasSkipped) plan.cursors.set(shape, index);
        if (plan.tryHost(kind, site)) return true;
        hasSkipped ||= !plan.groupsAllow(kind, site);
      }
    }
    plan.cursors.delete(shape);
    return false;
  }

  /** The only hosts that the caller's list, or the domain of an affinity group, allows. */
  #shortlistFor(plan: RestartPlan, { shape, affinity }: Kind): readonly Site[] | undefined {
    const domain = affinity?.counters.domainIn(plan);
    if (affinity && domain !== undefined) return this.#sites.byDomain(affinity.membership.level).get(domain) ?? [];
    const { only } = shape.needs.definition.hosts ?? {};
    return only
      ?.flatMap((name) => this.#sites.get(name) ?? [])
      .filter(({ index }) => index >= 0)
      .toReversed();
  }
}
