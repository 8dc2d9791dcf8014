// The cost that keeps work off the hosts whose GPUs, FPGAs or other scarce resources it doesn't use.
import { getOrInsert } from '@berth/base';
import { type Fleet, type Host, type Needs, type Provider, reachableProviders, type Tree } from '@berth/state';
import type { SearchBudget } from '../providers/search-budget.ts';
import type { Cost } from './costs.ts';

/** Ordinary work is made of these, so a host that doesn't declare one makes it no rarer on the others. */
const ORDINARY_CLASSES = new Set(['VCPU', 'MEMORY_MB', 'DISK_GB']);
/** These are scarce as soon as one host lacks them. Any other class is scarce if at most half of the hosts have it. */
const ACCELERATOR = /GPU|FPGA/;
/** A class that is used up strands nothing now, but will once its users leave. */
const USED_UP_WEIGHT = 1 / 3;
/** Work that must take such hosts gathers on those in use, and leaves the empty ones to requests for a whole host. */
const IN_USE_WEIGHT = 2 / 3;

export function isOrdinaryClass(resourceClass: string): boolean {
  return ORDINARY_CLASSES.has(resourceClass);
}

/**
 * Rises with the number of scarce classes that the host has and the request doesn't ask for.
 * selection/lower-bounds.ts computes the same from the host table, so change the two together.
 */
export const scarceCost = {
  name: 'scarce',
  shape: (needs, fleet): string => unrequestedScarceClasses(needs, fleet).join(),
  ofHost(host, needs, fleet): number {
    let stranded = 0;
    for (const resourceClass of scarceClassesOf(fleet)) {
      if (needs.totals.has(resourceClass)) continue;
      let used = 0;
      let capacity = 0;
      for (const provider of host.providers) {
        used += provider.used.get(resourceClass) ?? 0;
        capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
      }
      stranded += strandedWeightOf(used, capacity, host);
    }
    return strandingCost(stranded);
  },
} satisfies Cost;

/** How much one scarce class of a host counts. */
export function strandedWeightOf(used: number, capacity: number, { root }: Host): number {
  if (capacity === 0) return 0;
  if (used >= capacity) return USED_UP_WEIGHT;
  return root.occupants > 0 ? IN_USE_WEIGHT : 1;
}

export function strandingCost(stranded: number): number {
  return stranded / (1 + stranded);
}

const classCounts = new WeakMap<Fleet, ClassCounts>();

function scarceClassesOf(fleet: Fleet, budget?: SearchBudget): readonly string[] {
  return getOrInsert(classCounts, fleet, () => new ClassCounts(fleet)).scarceClasses(budget);
}

/** The costs would do this at once when they first need it. Here it can be done in slices. */
export function countScarceClasses(fleet: Fleet, budget: SearchBudget): void {
  scarceClassesOf(fleet, budget);
}

export function unrequestedScarceClasses({ totals }: Needs, fleet: Fleet): readonly string[] {
  const scarce = scarceClassesOf(fleet);
  return scarce.length === 0 ? scarce : scarce.filter((resourceClass) => !totals.has(resourceClass));
}

/** Counts the hosts that have each class, from the fleet's changes. Bare metal is taken whole, and doesn't count. */
class ClassCounts {
  readonly #fleet: Fleet;
  readonly #trees = new Map<Provider, Tree>();
  /** Only of the hosts that have any. */
  readonly #classes = new Map<Provider, readonly string[]>();
  readonly #hostsByClass = new Map<string, number>();
  #outdated: Provider[] = [];
  #hosts = 0;
  #version = 0;
  #treeVersion = 0;
  #removalCount = 0;
  #scarce: readonly string[] | undefined;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** Sorted by name. */
  scarceClasses(budget: SearchBudget | undefined): readonly string[] {
    const fleet = this.#fleet;
    const { version, treeVersion, removalCount } = fleet;
    this.#recountOutdated(budget);
    if (treeVersion !== this.#treeVersion) this.#outdated = fleet.changedSince(this.#version);
    if (removalCount !== this.#removalCount)
      for (const root of this.#trees.keys()) if (!root.ownTree) this.#outdated.push(root);
    this.#version = version;
    this.#treeVersion = treeVersion;
    this.#removalCount = removalCount;
    this.#recountOutdated(budget);
    this.#scarce ??= [...this.#hostsByClass]
      .filter(([name, hosts]) => (ACCELERATOR.test(name) ? hosts < this.#hosts : 2 * hosts <= this.#hosts))
      .map(([name]) => name)
      .sort();
    return this.#scarce;
  }

  #recountOutdated(budget: SearchBudget | undefined): void {
    for (let done = 0; this.#outdated.length > 0; budget?.checkSlice(++done))
      this.#recount(this.#outdated.pop() as Provider);
  }

  #recount(root: Provider): void {
    const tree = root.ownTree;
    const before = this.#trees.get(root);
    if (tree === before) return;
    if (tree) this.#trees.set(root, tree);
    else this.#trees.delete(root);
    this.#hosts += Number(isCounted(tree)) - Number(isCounted(before));
    for (const name of this.#classes.get(root) ?? []) this.#add(name, -1);
    const classes = tree && isCounted(tree) ? classesOf(tree) : [];
    if (classes.length > 0) this.#classes.set(root, classes);
    else this.#classes.delete(root);
    for (const name of classes) this.#add(name, 1);
    this.#scarce = undefined;
  }

  #add(resourceClass: string, delta: 1 | -1): void {
    const hosts = (this.#hostsByClass.get(resourceClass) ?? 0) + delta;
    if (hosts > 0) this.#hostsByClass.set(resourceClass, hosts);
    else this.#hostsByClass.delete(resourceClass);
  }
}

function isCounted(tree: Tree | undefined): boolean {
  return tree !== undefined && !tree.report.shared && !tree.report.baremetal;
}

/** The classes that could be scarce, of those that the host has in its own tree or in a pool. */
function classesOf(host: Host): string[] {
  const classes: string[] = [];
  for (const { supplies, root } of reachableProviders(host)) {
    for (const [name, { capacity }] of supplies)
      if (!ORDINARY_CLASSES.has(name) && (capacity > 0 || root !== host.root) && !classes.includes(name))
        classes.push(name);
  }
  return classes;
}
