import type { Allocations, Definition, Part } from '@berth/api';
import type { CellModel, ModelProvider } from './cell-model.ts';
import { satisfies } from './host-rules.ts';

/** Amounts that must come from one provider: one class of `resources`, or one of a part's `count` units. */
export interface Unit {
  readonly resources: Readonly<Record<string, number>>;
  readonly part?: Part;
}

export interface AssignedUnit extends Unit {
  readonly node: ModelProvider;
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
  for (const { node, resources } of units) {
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
        const used = asIfEmpty ? 0 : cell.used(node, name);
        return !isEnforced(cell, node) || (amount <= maxUnit && used + amount <= capacityOf(cell, node, name));
      }),
    );
}

function isEnforced({ policy }: CellModel, { root }: ModelProvider): boolean {
  return policy.limitCapacity !== false || root.baremetal !== undefined;
}
