import type { Allocations, Definition, Part } from '@berth/api';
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

/** As in Placement, `maxUnit` limits the total that one instance allocates from a provider. */
export function hasCapacity(cell: CellModel, allocations: Allocations, asIfEmpty = false): boolean {
  return cell.nodes
    .filter(({ name }) => name in allocations)
    .every((node) =>
      Object.entries(allocations[node.name] ?? {}).every(([name, amount]) => {
        const { total = 0, maxUnit = total } = node.inventory[name] ?? {};
        const used = asIfEmpty ? 0 : countedOn(cell, node, name);
        return !isEnforced(cell, node) || (amount <= maxUnit && used + amount <= capacityOf(cell, node, name));
      }),
    );
}

/** An excess goes to its successor, then to the first untouched provider with room for it all, or to each in turn. */
export function countedOn(cell: CellModel, node: ModelProvider, name: string): number {
  // A reservation may overlap what is in use, and is no excess.
  const reservedOn = (each: ModelProvider) =>
    sum(cell.occupants.map(({ reserved, allocations }) => (reserved && allocations[each.name]?.[name]) || 0));
  const rows = cell.treeOf(node).map((each) => {
    const { total, reserved } = each.inventory[name] ?? {};
    const free = capacityOf(cell, each, name) - cell.used(each, name) + reservedOn(each);
    return { each, free, isTouched: false, isSetAside: Boolean(total) && reserved === total };
  });
  type Row = (typeof rows)[number];
  const successor = (source: Row) =>
    rows.filter(({ each }) => new Map(node.root.successors).get(source.each.name) === each.name);
  const anyOther = (source: Row) => [
    ...rows.filter(({ free, isTouched }) => !isTouched && free + source.free >= 0).slice(0, 1),
    ...rows,
  ];
  for (const targetsOf of [successor, anyOther]) {
    for (const source of rows.filter(({ free, isSetAside }) => free < 0 && !isSetAside)) {
      for (const target of targetsOf(source)) {
        const amount = Math.max(0, Math.min(target.free, -source.free));
        target.free -= amount;
        source.free += amount;
        target.isTouched ||= amount > 0;
      }
    }
  }
  return capacityOf(cell, node, name) + reservedOn(node) - (rows.find(({ each }) => each === node)?.free ?? 0);
}

function isEnforced({ policy }: CellModel, { root }: ModelProvider): boolean {
  return policy.limitCapacity !== false || root.baremetal !== undefined;
}
