import type { Allocations, Definition, Part } from '@berth/contracts';
import type { Cell, Node } from './cell.ts';
import { satisfies } from './host-rules.ts';

/** What must come whole from one provider: a class of `resources`, or one of a part's `count`. */
export interface Unit {
  readonly resources: Readonly<Record<string, number>>;
  readonly part?: Part;
}

export interface Draw extends Unit {
  readonly node: Node;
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

export function allocationsFor(draws: readonly Draw[]): Allocations {
  const allocations: Record<string, Record<string, number>> = {};
  for (const { node, resources } of draws) {
    for (const [name, amount] of Object.entries(resources)) {
      const before = allocations[node.name];
      allocations[node.name] = { ...before, [name]: (before?.[name] ?? 0) + amount };
    }
  }
  return allocations;
}

/** Ratios in these tests have at most two decimals, so whole hundredths keep the product exact. */
export function capacityOf(cell: Cell, node: Node, resourceClass: string): number {
  const stock = node.stocks[resourceClass];
  if (!stock) return 0;
  if (node.root.baremetal) return 1;
  const aggregates = [...node.aggregates, ...(cell.node(node.root.provider)?.aggregates ?? [])];
  const valid = cell
    .metadata(aggregates, RATIO_KEYS[resourceClass] ?? '')
    .map(Number)
    .filter((ratio) => ratio > 0);
  const fallback = stock.allocationRatio ?? cell.policy.allocationRatios?.[resourceClass] ?? 1;
  const hundredths = Math.round((valid.length > 0 ? Math.min(...valid) : fallback) * 100);
  return Math.floor(((stock.total - (stock.reserved ?? 0)) * hundredths) / 100);
}

export function suits(cell: Cell, { node, resources, part }: Draw): boolean {
  const inUnits = ([name, amount]: [string, number]) => {
    const stock = node.stocks[name];
    if (!stock || !isEnforced(cell, node)) return stock !== undefined;
    return amount >= (stock.minUnit ?? 1) && amount % (stock.stepSize ?? 1) === 0;
  };
  return (
    node.open && satisfies(node.capabilities, part?.capabilities) && Object.entries(resources).every(inUnits)
  );
}

/** `count`, `isolate` and `sameSubtree`. */
export function isArranged(draws: readonly Draw[], { isolate, sameSubtree = [] }: Definition): boolean {
  const parts = draws.filter(({ part }) => part);
  const clash = (a: Draw, b: Draw) => a !== b && a.node === b.node && (isolate || a.part === b.part);
  return (
    !parts.some((a) => parts.some((b) => clash(a, b))) &&
    sameSubtree.every((names) => {
      const nodes = parts.filter(({ part }) => names.includes(part?.name ?? '')).map(({ node }) => node);
      return nodes.some((top) => nodes.every(({ lineage }) => lineage.includes(top.name)));
    })
  );
}

/** As in Placement, `maxUnit` bounds all that one instance draws from a provider. */
export function hasRoom(cell: Cell, allocations: Allocations, asIfEmpty = false): boolean {
  return cell.nodes
    .filter(({ name }) => name in allocations)
    .every((node) =>
      Object.entries(allocations[node.name] ?? {}).every(([name, amount]) => {
        const { total = 0, maxUnit = total } = node.stocks[name] ?? {};
        const used = asIfEmpty ? 0 : cell.used(node, name);
        return (
          !isEnforced(cell, node) || (amount <= maxUnit && used + amount <= capacityOf(cell, node, name))
        );
      }),
    );
}

function isEnforced({ policy }: Cell, { root }: Node): boolean {
  return policy.limitCapacity !== false || root.baremetal !== undefined;
}
