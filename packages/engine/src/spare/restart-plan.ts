import { getOrInsert } from '@berth/base';
import type { GroupCounters } from './counters.ts';
import type { Kind } from './kinds.ts';
import { hardestFirst } from './kinds.ts';
import type { Loss } from './losses.ts';
import type { Shape, Slot } from './shapes.ts';
import type { Site } from './sites.ts';

/** One slot that a plan took, or gave up. */
type Edit = readonly [plan: RestartPlan, kind: Kind, slot: Slot, delta: 1 | -1];

/** The edits of all plans, so that they can be taken back. */
export class Journal {
  readonly edits: Edit[] = [];
  /** The sites where the planned amounts have changed. */
  readonly sites = new Set<Site>();

  /** Undoes the edits after the first `length`. */
  rollBack(length: number): void {
    for (const [plan, kind, slot, delta] of this.edits.splice(length).reverse())
      plan.edit(kind, slot, -delta as 1 | -1);
    this.edits.length = length;
  }
}

interface Entry {
  wanted: number;
  readonly slots: Slot[];
}

/** Where each instance that one loss would take is to restart. A complete plan proves that the loss is survived. */
export class RestartPlan {
  readonly loss: Loss;
  readonly entries = new Map<Kind, Entry>();
  /** The kinds that may have fewer or more slots than instances. */
  readonly unsettled = new Set<Kind>();
  /** The groups whose rule a new member may have broken. */
  readonly suspectGroups = new Set<GroupCounters>();
  /** By shape: the hosts before this index had no room for it in this plan. It is only a hint. */
  readonly cursors = new Map<Shape, number>();
  /** What `missing` was when the plan was last brought up to date. */
  knownMissing = 0;
  readonly #journal: Journal;

  constructor(loss: Loss, journal: Journal) {
    this.loss = loss;
    this.#journal = journal;
  }

  /** How many instances have no slot. */
  get missing(): number {
    let missing = 0;
    for (const kind of this.unsettled) missing += Math.max(0, this.lackOf(kind));
    return missing;
  }

  get size(): number {
    let size = 0;
    for (const { wanted } of this.entries.values()) size += wanted;
    return size;
  }

  /** Negative if the kind has slots to spare. */
  lackOf(kind: Kind): number {
    const entry = this.entries.get(kind);
    return entry ? Math.max(0, entry.wanted) - entry.slots.length : 0;
  }

  slotsOf(kind: Kind): readonly Slot[] {
    return this.entries.get(kind)?.slots ?? [];
  }

  /** The slots that `trim` would give up. */
  surplus(): Array<readonly [Kind, Slot]> {
    return [...this.unsettled].flatMap((kind) => {
      const slots = this.slotsOf(kind);
      return slots.slice(slots.length + this.lackOf(kind)).map((slot) => [kind, slot] as const);
    });
  }

  want(kind: Kind, delta: number): void {
    this.#entryOf(kind).wanted += delta;
  }

  edit(kind: Kind, slot: Slot, delta: 1 | -1): void {
    const { slots } = this.#entryOf(kind);
    if (delta > 0) slots.push(slot);
    else slots.splice(slots.lastIndexOf(slot), 1);
    if (delta < 0 && slot.site.index < (this.cursors.get(kind.shape) ?? 0))
      this.cursors.set(kind.shape, slot.site.index);
    for (const [counter, amount] of slot.amounts) counter.add(this, amount * delta);
    for (const { membership, counters } of kind.groups) counters.add(membership, slot.site.tree, this, delta);
    this.#journal.edits.push([this, kind, slot, delta]);
    this.#journal.sites.add(slot.site);
  }

  groupsAllow({ groups }: Kind, { tree }: Site, further: 0 | 1 = 1): boolean {
    for (const { membership, counters } of groups) if (!counters.holds(membership, tree, this, further)) return false;
    return true;
  }

  /** Takes a slot on the host, if there is one. */
  tryHost(kind: Kind, site: Site): boolean {
    const slot = kind.shape.mayUse(site) && this.groupsAllow(kind, site) && kind.shape.slotOn(site, this);
    if (slot) this.edit(kind, slot, 1);
    return Boolean(slot);
  }

  /** Takes the slot if the kind lacks one and it can have this one. */
  tryToTake(kind: Kind, slot: Slot): void {
    if (this.lackOf(kind) > 0 && kind.shape.isUsable(slot, this) && this.groupsAllow(kind, slot.site))
      this.edit(kind, slot, 1);
  }

  giveUp(kinds: Iterable<Kind>): void {
    for (const kind of kinds) for (const slot of this.slotsOf(kind).toReversed()) this.edit(kind, slot, -1);
  }

  /** Checks the slots on these sites and in the suspect groups. The easiest to place go first, and as few as must. */
  dropBrokenSlots(sites: ReadonlySet<Site>): void {
    const doubtful = new Map<Kind, Slot[]>();
    for (const [kind, { slots }] of this.entries) {
      const isInGroup = this.#hasSuspectGroup(kind);
      for (const slot of slots) if (isInGroup || isOn(slot, sites)) getOrInsert(doubtful, kind, () => []).push(slot);
    }
    this.suspectGroups.clear();
    for (const kind of hardestFirst([...doubtful.keys()]).reverse())
      for (const slot of doubtful.get(kind) ?? [])
        if (!kind.shape.isUsable(slot, this, 0) || !this.groupsAllow(kind, slot.site, 0)) this.edit(kind, slot, -1);
  }

  /** Gives up the last slots of each kind that has too many. */
  trim(): void {
    for (const kind of this.unsettled) {
      const entry = this.entries.get(kind) as Entry;
      while (this.lackOf(kind) < 0) this.edit(kind, entry.slots.at(-1) as Slot, -1);
      if (this.lackOf(kind) > 0) continue;
      this.unsettled.delete(kind);
      if (entry.wanted === 0) this.entries.delete(kind);
    }
  }

  #hasSuspectGroup({ groups }: Kind): boolean {
    return this.suspectGroups.size > 0 && groups.some(({ counters }) => this.suspectGroups.has(counters));
  }

  #entryOf(kind: Kind): Entry {
    this.unsettled.add(kind);
    return getOrInsert(this.entries, kind, () => ({ wanted: 0, slots: [] }));
  }
}

function isOn({ site, pools }: Slot, sites: ReadonlySet<Site>): boolean {
  for (const pool of pools) if (sites.has(pool)) return true;
  return sites.has(site);
}
