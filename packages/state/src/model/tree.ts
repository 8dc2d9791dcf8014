import type { Load, Policy } from '@berth/api';
import type { ProviderEntity } from '../formats/entities.ts';
import type { Provider } from './provider.ts';
import type { TreeUsage } from './tree-usage.ts';

/** A root provider and its descendants, with the settings that it gets from its aggregates and the policy. */
export interface Tree {
  readonly name: string;
  readonly root: Provider;
  readonly report: ProviderEntity;
  /** Parents come before their children. */
  readonly providers: readonly Provider[];
  /** Its children with the capability `hw:numa:node`, if there are several. */
  readonly numaNodes: readonly Provider[];
  /** Undefined for a root that has nothing but its own allocations to count. */
  readonly usage: TreeUsage | undefined;
  /** The shared pools that it can reach, sorted by name. */
  readonly pools: readonly Provider[];
  /** By level: the name of its domain, which other domains of that level may have too. */
  readonly topology: ReadonlyMap<string, string>;
  /** By level: the whole path of its domain, such as `a/r1`, which identifies the domain. */
  readonly domains: ReadonlyMap<string, string>;
  readonly aggregates: ReadonlySet<string>;
  readonly maxInstances: number | undefined;
  readonly maxIoOps: number | undefined;
  /** The tenants that may use it, or undefined if all may. */
  readonly tenants: ReadonlySet<string> | undefined;
  readonly isolatedBy: readonly string[];
}

/** A tree that is not a shared pool. */
export type Host = Tree;

export function hasSameDomains({ domains: a }: Tree, { domains: b }: Tree): boolean {
  if (a !== b) for (const [level, path] of a) if (b.get(level) !== path) return false;
  return a.size === b.size;
}

export function ioOpsOf({ root }: Host): number {
  return (root.load?.ioOps ?? 0) + root.starting;
}

export function reportedLoadOf({ load }: Provider): Load | undefined {
  const { cpu, memory } = load ?? {};
  return (cpu ?? memory) === undefined ? undefined : { cpu, memory };
}

/** The higher of the CPU load and the memory load. */
export function loadOf({ cpu = 0, memory = 0 }: { cpu?: number; memory?: number } = {}): number {
  return Math.max(cpu, memory);
}

export function isInUse({ root, providers }: Tree): boolean {
  return root.occupants > 0 || providers.some(({ used }) => used.size > 0);
}

export function isOverCapacity(tree: Tree): boolean {
  return overloadOf(tree, { limitCapacity: true }) > 0;
}

/** The sum of all amounts above a capacity or the instance limit. It mixes units, so it is only good for comparing. */
export function overloadOf(
  { root, providers, maxInstances = Number.POSITIVE_INFINITY }: Tree,
  { limitCapacity }: Pick<Policy, 'limitCapacity'>,
): number {
  let overload = Math.max(0, root.occupants - maxInstances);
  for (const { counted, supplies } of limitCapacity ? providers : []) {
    for (const [resourceClass, amount] of counted)
      overload += Math.max(0, amount - (supplies.get(resourceClass)?.capacity ?? 0));
  }
  return overload;
}

/** Every provider that an instance on the host may allocate from. */
export function reachableProviders({ providers, pools }: Host): readonly Provider[] {
  return pools.length === 0 ? providers : [...providers, ...pools];
}
