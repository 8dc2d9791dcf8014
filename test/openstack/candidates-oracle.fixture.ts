// Placement's candidates by brute force, and a form in which answers can be compared.
import { canonicalJson } from '@berth/api';
import { SHARES, uuidOf } from '../harness/placement-providers.ts';
import type { Group, Query, Terms, UsedProvider } from './candidates-random.fixture.ts';

type Allocations = Record<string, { resources: Record<string, number> }>;

export interface AllocationRequest {
  readonly allocations: Allocations;
  readonly mappings?: Record<string, string[]>;
}

export interface Answer {
  readonly allocation_requests: AllocationRequest[];
  readonly provider_summaries: Record<string, { resources: object; traits?: string[]; root_provider_uuid?: string }>;
}

/** `path` leads from its root to itself. */
type Node = UsedProvider & { readonly path: readonly UsedProvider[] };
type Pick = { readonly group: Group; readonly resources: Group['resources']; readonly node: Node };

export function nodesOf(trees: readonly UsedProvider[], above: readonly UsedProvider[] = []): Node[] {
  return trees.flatMap((each) => [
    { ...each, path: [...above, each] },
    ...nodesOf(each.children ?? [], [...above, each]),
  ]);
}

/** Sorted, as the microversion shows them. Before 1.34, candidates that differ in their mappings look the same. */
export function textsOf(requests: readonly AllocationRequest[], version: number): string[] {
  return requests
    .map(({ allocations, mappings = {} }) => {
      const sorted = Object.entries(mappings).map(([suffix, uuids]) => [suffix, uuids.toSorted()]);
      const byUuid = Array.isArray(allocations)
        ? Object.fromEntries(
            allocations.map(({ resource_provider, resources }) => [resource_provider.uuid, { resources }]),
          )
        : allocations;
      return canonicalJson([byUuid, version >= 34 ? Object.fromEntries(sorted) : null]);
    })
    .sort();
}

export function distinct(requests: readonly AllocationRequest[]): AllocationRequest[] {
  return [...new Map(requests.map((request) => [textsOf([request], 39)[0], request])).values()];
}

export function bruteForce(trees: readonly UsedProvider[], query: Query): AllocationRequest[] {
  const nodes = nodesOf(trees);
  const candidatesOf = (root: UsedProvider): Pick[][] => {
    const aggregates = nodes.flatMap(({ path, aggregates = [] }) => (path[0] === root ? aggregates : []));
    const reachable = nodes.filter(
      (node) =>
        node.path[0] === root ||
        (node.traits?.includes(SHARES) && node.aggregates?.some((each) => aggregates.includes(each))),
    );
    let all: Pick[][] = [[]];
    for (const group of query.groups) {
      const tree = nodes.find(({ name }) => name === group.inTree)?.path[0];
      const units = group.suffix
        ? [group.resources]
        : Object.entries(group.resources).map((entry) => Object.fromEntries([entry]));
      for (const resources of units) {
        const picks = reachable
          .map((node) => ({ group, resources, node }))
          .filter((pick) => isAllowed(pick, root, tree));
        all = all.flatMap((earlier) => picks.map((pick) => [...earlier, pick]));
      }
    }
    return all.filter((picks) => goTogether(picks, query));
  };
  const roots = trees.filter(({ traits }) => meets(traits, query.rootTraits));
  return distinct(roots.flatMap(candidatesOf).map(requestOf));
}

function isAllowed({ group, resources, node }: Pick, root: UsedProvider, tree: UsedProvider | undefined): boolean {
  if (!fits(node, resources) || (tree && Object.keys(resources).length > 0 && node.path[0] !== tree)) return false;
  if (group.suffix) return meets(node.traits, group.traits) && meets(node.aggregates, group.aggregates);
  const { anyOf, forbid } = group.aggregates;
  return (
    (!tree || tree === root) &&
    meets(node.traits, { anyOf: [], forbid: group.traits.forbid }) &&
    [node, root].every(({ aggregates }) => meets(aggregates, { anyOf: [], forbid })) &&
    (node.path[0] === root ? [node, root] : [node]).some(({ aggregates }) => meets(aggregates, { anyOf, forbid: [] }))
  );
}

function goTogether(picks: readonly Pick[], { groups, policy, sameSubtree, version }: Query): boolean {
  const nodesFor = (has: (suffix: string) => boolean): Node[] =>
    picks.filter(({ group }) => has(group.suffix)).map(({ node }) => node);
  const [all, suffixed] = [nodesFor(() => true), nodesFor(Boolean)];
  const unsuffixed = groups.find(({ suffix }) => !suffix);
  const { allocations } = requestOf(picks);
  return (
    all.every((node) => fits(node, allocations[uuidOf(node.name)]?.resources ?? {})) &&
    (!unsuffixed ||
      meets(
        nodesFor((suffix) => !suffix).flatMap(({ traits = [] }) => traits),
        unsuffixed.traits,
      )) &&
    (policy !== 'isolate' || new Set(suffixed).size === suffixed.length) &&
    (version >= 29 || new Set(all).size === new Set(all.map(({ path }) => path[0])).size) &&
    sameSubtree.every((suffixes) => {
      const members = nodesFor((suffix) => suffixes.includes(suffix));
      return members.some((top) => members.every(({ path }) => path.some(({ name }) => name === top.name)));
    })
  );
}

function fits({ inventories, used = {} }: UsedProvider, resources: Group['resources']): boolean {
  return Object.entries(resources).every(([name, amount]) => {
    const {
      total = 0,
      reserved = 0,
      allocation_ratio = 1,
      min_unit = 1,
      max_unit = amount,
      step_size = 1,
    } = { ...inventories[name] } as Record<string, number>;
    const room = (total - reserved) * allocation_ratio - (used[name] ?? 0);
    return amount >= min_unit && amount <= Math.min(max_unit, room) && amount % step_size === 0;
  });
}

function meets(names: readonly string[] | undefined, { anyOf, forbid }: Terms): boolean {
  const has = (name: string): boolean => names?.includes(name) ?? false;
  return anyOf.every((choices) => choices.some(has)) && !forbid.some(has);
}

function requestOf(picks: readonly Pick[]): AllocationRequest {
  const allocations: Allocations = {};
  const mappings: Record<string, string[]> = {};
  for (const { group, resources, node } of picks) {
    const uuid = uuidOf(node.name);
    mappings[group.suffix] = [...new Set([...(mappings[group.suffix] ?? []), uuid])];
    for (const [name, amount] of Object.entries(resources)) {
      const held = allocations[uuid]?.resources;
      allocations[uuid] = { resources: { ...held, [name]: (held?.[name] ?? 0) + amount } };
    }
  }
  return { allocations, mappings };
}
