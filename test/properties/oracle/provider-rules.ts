import type { Allocations, Definition, InventoryRecord, Part } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { type CellModel, type ModelProvider, sum } from './cell-model.ts';
import { satisfies } from './host-rules.ts';
import { divisionsOf, numaNodesBeside } from './numa-rules.ts';

/** Amounts that must come from one provider: one class of `resources`, or one of a part's `count` units. */
export interface Unit {
  readonly resources: Readonly<Record<string, number>>;
  readonly part?: Part;
}

export interface AssignedUnit extends Unit {
  readonly node: ModelProvider;
  /** For a class of `resources` that NUMA nodes share. `node` is any one of them. */
  readonly shares?: readonly AssignedUnit[];
}

const RATIO_KEYS: Record<string, string> = {
  VCPU: 'cpu_allocation_ratio',
  MEMORY_MB: 'ram_allocation_ratio',
  DISK_GB: 'disk_allocation_ratio',
};

/** In the order of a proposal's `suppliers`. */
export function unitsOf({ resources = {}, parts = [] }: Definition): Unit[] {
  return [
    ...Object.keys(resources)
      .sort()
      .map((name) => ({ resources: { [name]: resources[name] ?? 0 } })),
    ...parts.flatMap((part) => Array(part.count ?? 1).fill({ part, resources: part.resources ?? {} })),
  ];
}

export function allocationsFor(units: readonly AssignedUnit[]): Allocations {
  const allocations: Record<string, Record<string, number>> = {};
  for (const { node, resources } of units.flatMap((unit) => unit.shares ?? unit)) {
    for (const [name, amount] of Object.entries(resources)) {
      const before = allocations[node.name];
      allocations[node.name] = { ...before, [name]: (before?.[name] ?? 0) + amount };
    }
  }
  return allocations;
}

/** Ratios in these tests have at most two decimals, so whole hundredths keep the product exact. */
export function capacityOf(cell: CellModel, node: ModelProvider, resourceClass: string): number {
  const inventory = node.inventory[resourceClass];
  if (!inventory) return 0;
  if (node.root.baremetal) return 1;
  const aggregates = [...node.aggregates, ...(cell.node(node.root.provider)?.aggregates ?? [])];
  const valid = cell
    .metadata(aggregates, RATIO_KEYS[resourceClass] ?? '')
    .map(Number)
    .filter((ratio) => ratio > 0);
  const fallback = inventory.allocationRatio ?? cell.policy.allocationRatios?.[resourceClass] ?? 1;
  const hundredths = Math.round((valid.length > 0 ? Math.min(...valid) : fallback) * 100);
  return Math.floor(((inventory.total - (inventory.reserved ?? 0)) * hundredths) / 100);
}

export function canSupply(cell: CellModel, { node, resources, part }: AssignedUnit): boolean {
  const isValidAmount = ([name, amount]: [string, number]) => {
    const inventory = node.inventory[name];
    if (!inventory || !isEnforced(cell, node)) return inventory !== undefined;
    return amount >= (inventory.minUnit ?? 1) && amount % (inventory.stepSize ?? 1) === 0;
  };
  return (
    node.isAvailable &&
    satisfies(node.capabilities, part?.capabilities) &&
    Object.entries(resources).every(isValidAmount)
  );
}

/** Every way for several NUMA nodes of the host to share the unit. Both it and each share must be valid on a node. */
export function sharedAmongNodes(cell: CellModel, host: ModelProvider, unit: Unit): AssignedUnit[] {
  const [name, total] = Object.entries(unit.resources)[0] ?? [];
  if (unit.part || !name || !total) return [];
  const nodes = numaNodesBeside(cell, host).filter((node) => canSupply(cell, { ...unit, node }));
  return divisionsOf(total, nodes.length)
    .map((amounts) => nodes.flatMap((node, at) => (amounts[at] ? { node, resources: { [name]: amounts[at] } } : [])))
    .filter((shares) => shares.length > 1 && shares.every((share) => canSupply(cell, share)))
    .flatMap((shares) => shares.map(({ node }) => ({ ...unit, node, shares })));
}

/** Checks `count`, `isolate` and `sameSubtree`. */
export function isValidArrangement(units: readonly AssignedUnit[], { isolate, sameSubtree = [] }: Definition): boolean {
  const parts = units.filter(({ part }) => part);
  const clash = (a: AssignedUnit, b: AssignedUnit) => a !== b && a.node === b.node && (isolate || a.part === b.part);
  return (
    !parts.some((a) => parts.some((b) => clash(a, b))) &&
    sameSubtree.every((names) => {
      const nodes = parts.filter(({ part }) => names.includes(part?.name ?? '')).map(({ node }) => node);
      return nodes.some((top) => nodes.every(({ ancestry }) => ancestry.includes(top.name)));
    })
  );
}

/**
 * Returns a check for many allocations, which is valid until the cell changes. As in Placement, `maxUnit` limits the
 * total that one instance allocates from a provider.
 */
export function capacityCheck(cell: CellModel, asIfEmpty = false): (allocations: Allocations) => boolean {
  const known = new Map<ModelProvider, Map<string, number>>();
  const largestOn = (node: ModelProvider, name: string) =>
    getOrInsert(
      getOrInsert(known, node, () => new Map()),
      name,
      () => {
        const { total = 0, maxUnit = total } = node.inventory[name] ?? {};
        return Math.min(maxUnit, capacityOf(cell, node, name) - (asIfEmpty ? 0 : countedOn(cell, node, name)));
      },
    );
  return (allocations) =>
    cell.nodes
      .filter((node) => node.name in allocations && isEnforced(cell, node))
      .every((node) =>
        Object.entries(allocations[node.name] ?? {}).every(([name, amount]) => amount <= largestOn(node, name)),
      );
}

/** "When a tree changes" in the manual, for devices that name no model. */
export function countedOn(cell: CellModel, node: ModelProvider, name: string): number {
  // A reservation may overlap what is in use, and is no excess.
  const reservedOn = (each: ModelProvider, name: string) =>
    sum(cell.occupants.map(({ reserved, allocations }) => (reserved && allocations[each.name]?.[name]) || 0));
  const tree = cell.treeOf(node);
  const allocated = [...cell.occupants.map(({ allocations }) => allocations), ...cell.held];
  const classes = new Set([
    name,
    ...tree.flatMap((each) => allocated.flatMap((all) => Object.keys(all[each.name] ?? {}))),
  ]);
  const rows = tree.flatMap((each) =>
    [...classes].map((name) => {
      const own = cell.used(each, name) - reservedOn(each, name);
      return { each, name, own, free: capacityOf(cell, each, name) - own, hasReceived: false, isTaken: false, lost: 0 };
    }),
  );
  type Row = (typeof rows)[number];
  const rowsOf = (provider: ModelProvider) => rows.filter(({ each }) => each === provider);
  const rowOf = (provider: ModelProvider, name: string) => rowsOf(provider).find((row) => row.name === name) as Row;
  const give = (row: Row, amount: number) => {
    row.free -= amount;
    row.hasReceived ||= amount > 0;
    return amount;
  };
  /** Returns what found no room. */
  const spread = (amounts: Map<string, number>) => {
    for (const mustTakeAll of [true, false]) {
      for (const target of tree) {
        const wanted = rowsOf(target).filter((row) => amounts.get(row.name) && row.name in target.inventory);
        if (mustTakeAll && wanted.some((row) => row.hasReceived || row.free < (amounts.get(row.name) ?? 0))) continue;
        for (const row of wanted) {
          const amount = amounts.get(row.name) ?? 0;
          amounts.set(row.name, amount - give(row, Math.max(0, Math.min(amount, row.free))));
        }
      }
    }
    return amounts;
  };

  for (const former of node.root.formerProviders ?? []) {
    const successors = tree.filter((each) => former.successors.includes(each.name));
    const heir = successors.length === 1 && successors.find((each) => former.classes.some((c) => c in each.inventory));
    for (const row of rows) {
      if (row.each.name !== former.provider || !former.classes.includes(row.name) || row.own === 0) continue;
      row.free += row.own;
      if (heir) give(rowOf(heir, row.name), row.own);
      else if (successors.length === 0) row.lost = row.own;
      else
        for (const other of rows.filter((each) => each.name.includes('GPU')))
          other.isTaken ||= successors.some((top) => other.each.ancestry.includes(top.name));
    }
  }
  for (const source of tree) {
    const isSetAside = ({ total, reserved }: Partial<InventoryRecord> = {}) => Boolean(total) && reserved === total;
    const over = rowsOf(source).filter((row) => row.free < 0 && !isSetAside(source.inventory[row.name]));
    const left = spread(new Map(over.map((row) => [row.name, -row.free])));
    for (const row of over) row.free = -(left.get(row.name) ?? 0);
  }
  for (const source of tree) spread(new Map(rowsOf(source).map((row) => [row.name, row.lost])));
  const { free, isTaken, lost } = rowOf(node, name);
  return capacityOf(cell, node, name) + reservedOn(node, name) + lost - (isTaken || lost ? Math.min(0, free) : free);
}

function isEnforced({ policy }: CellModel, { root }: ModelProvider): boolean {
  return policy.limitCapacity !== false || root.baremetal !== undefined;
}
