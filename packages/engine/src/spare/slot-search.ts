// Finds slots for a plan: first fit, the hardest kinds first. All plans try the hosts in one order, so they share room.
import { sumOf } from '@berth/base';
import { domainOf, type Fleet } from '@berth/state';
import { sizeAmong } from '../arrangement/totals.ts';
import type { HardGroup, Kind } from './kinds.ts';
import type { Journal, RestartPlan } from './restart-plan.ts';
import type { Site, Sites } from './sites.ts';

/** In slots that are found again. Each decision earns some, so that their average cost stays bounded. */
const CREDIT = { max: 20_000, perDecision: 20, perStay: 4 };
const MAX_NEW_STARTS = 6;
const MAX_DOMAINS_PER_GROUP = 256;
/** Each new start begins at another host: this fraction of the fleet further on, which spreads them evenly. */
const GOLDEN_RATIO = 0.618_034;

export class SlotSearch {
  #credit = CREDIT.max;
  readonly #sites: Sites;
  readonly #journal: Journal;
  readonly #fleet: Fleet;

  constructor(sites: Sites, journal: Journal, fleet: Fleet) {
    this.#sites = sites;
    this.#journal = journal;
    this.#fleet = fleet;
  }

  earn(stays: number): void {
    this.#credit = Math.max(this.#credit, Math.min(CREDIT.max, this.#credit + CREDIT.perDecision));
    if (stays > CREDIT.perDecision) this.#credit = Math.max(this.#credit, CREDIT.max + stays * CREDIT.perStay);
  }

  /** Returns false if the credit doesn't cover it. */
  spend(slots: number): boolean {
    if (slots > this.#credit) return false;
    this.#credit -= slots;
    return true;
  }

  /** Adds what fits beside the plan's slots. If that is not all, it tries to make the plan anew. */
  complete(plan: RestartPlan): void {
    const kinds = hardestFirst([...plan.unsettled].filter((kind) => plan.lackOf(kind) > 0));
    const failed = kinds.filter((kind) => !this.#fill(plan, kind));
    // A plan that was incomplete before must leave credit for the others.
    const mayRetry = plan.knownMissing === 0 || this.#credit > CREDIT.max / 2;
    if (failed[0] && mayRetry && failed.every((kind) => this.#hasAnyHost(kind))) this.#startAgain(plan, failed[0]);
    plan.trim();
  }

  /** Each start puts first the kind that the one before failed at. */
  #startAgain(plan: RestartPlan, first: Kind): void {
    const { length } = this.#journal.edits;
    let kinds = hardestFirst([...plan.entries.keys()]);
    for (let start = 0; start < MAX_NEW_STARTS && plan.size > 1 && this.spend(plan.size); start++) {
      plan.giveUp(() => true);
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

  #addSlots(plan: RestartPlan, kind: Kind, isOpen?: (site: Site) => boolean): boolean {
    while (plan.lackOf(kind) > 0) if (!this.#addSlot(plan, kind, isOpen)) return false;
    return true;
  }

  /** An affinity group that loses all its members may restart in any domain that has room for them all. */
  #moveGroup(plan: RestartPlan, { membership, counters }: HardGroup): boolean {
    const { length } = this.#journal.edits;
    const isMember = (kind: Kind): boolean => kind.groups.some((group) => group.counters === counters);
    const kinds = hardestFirst([...plan.entries.keys()].filter(isMember));
    plan.giveUp(isMember);
    const [tried, emptied] = [new Set<string | undefined>(), this.#journal.edits.length];
    const isOpen = ({ tree }: Site): boolean => !tried.has(domainOf(tree, membership.level));
    while (tried.size < MAX_DOMAINS_PER_GROUP) {
      if (kinds.every((kind) => this.#addSlots(plan, kind, isOpen))) return true;
      const domain = counters.domainIn(plan);
      this.#journal.rollBack(emptied);
      if (domain === undefined || counters.domainIn(plan) !== undefined) break;
      tried.add(domain);
    }
    this.#journal.rollBack(length);
    return false;
  }

  #addSlot(plan: RestartPlan, kind: Kind, isOpen?: (site: Site) => boolean): boolean {
    const { shape } = kind;
    const isAllowed = (site: Site): boolean => (!isOpen || isOpen(site)) && plan.groupsAllow(kind, site);
    const take = (site: Site): boolean => {
      const slot = shape.slotOn(site, plan);
      if (slot) plan.edit(kind, slot, 1);
      return slot !== undefined;
    };
    const hosts = this.#sites.inOrder;
    const shortlist = this.#shortlistFor(plan, kind);
    if (shortlist) return shortlist.some((site) => isAllowed(site) && take(site));
    const cursor = plan.cursors.get(shape) ?? 0;
    let hasSkipped = false;
    for (const [from, to] of [
      [cursor, hosts.length],
      [0, cursor],
    ] as const) {
      for (let index = shape.nextUseful(from); index < to; index = shape.nextUseful(index + 1)) {
        const site = hosts[index] as Site;
        if (!hasSkipped) plan.cursors.set(shape, index);
        if (!isAllowed(site)) hasSkipped = true;
        else if (take(site)) return true;
      }
    }
    plan.cursors.delete(shape);
    return false;
  }

  /** The only hosts that the caller's list, or the domain of an affinity group, allows. */
  #shortlistFor(plan: RestartPlan, { shape, affinity }: Kind): Site[] | undefined {
    const domain = affinity?.counters.domainIn(plan);
    const names =
      affinity && domain !== undefined
        ? this.#fleet.hostsIn(affinity.membership.level, domain).map(({ name }) => name)
        : shape.needs.definition.hosts?.only;
    return names?.flatMap((name) => this.#sites.get(name) ?? []).sort((a, b) => a.index - b.index);
  }
}

/** Those with the most conditions on their hosts, and among those the largest. */
export function hardestFirst(kinds: Kind[]): Kind[] {
  if (kinds.length < 2) return kinds;
  const sizeOf = sizeAmong(kinds.map(({ shape }) => ({ needs: shape.needs, instances: [0] })));
  const conditionsOf = ({ shape, affinity }: Kind): number => {
    const { hosts, capabilities, aggregates, topology } = shape.needs.definition;
    const conditions = [
      hosts?.only,
      capabilities?.require,
      aggregates?.require,
      topology,
      affinity?.membership.level === 'host',
    ];
    return sumOf(conditions, (each) => Number(Boolean(each)));
  };
  return kinds
    .map((kind) => ({ kind, conditions: conditionsOf(kind), size: sizeOf(kind.shape.needs.totals) }))
    .sort((a, b) => b.conditions - a.conditions || b.size - a.size || b.kind.groups.length - a.kind.groups.length)
    .map(({ kind }) => kind);
}
