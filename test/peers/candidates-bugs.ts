// Placement's bugs that lose or spoil candidates, each with a way to ask Placement the same without meeting it.
import { type AllocationRequest, type Answer, distinct, nodesOf } from '../openstack/candidates-oracle.fixture.ts';
import type { Query, Terms, UsedProvider } from '../openstack/candidates-random.fixture.ts';
import { ANY_PROVIDER, uniqueTraitOf, uuidOf } from './fleet.ts';

export type Ask = (query: Query, limit?: number) => Promise<Answer>;

interface Bug {
  readonly name: string;
  /** Queries whose candidates together are those of the query. */
  rewrite(query: Query, trees: readonly UsedProvider[]): Query[];
}

export const BUGS: readonly Bug[] = [
  {
    name: 'a resourceless group that requires nothing matches no provider',
    rewrite: (query) => {
      const groups = query.groups.map((group) => ({ ...group, traits: requiring(ANY_PROVIDER, group.traits) }));
      return [{ ...query, groups }];
    },
  },
  {
    name: 'without group_policy=none, a sum leaks into other candidates',
    rewrite: (query) => [{ ...query, policy: 'none' }],
  },
  {
    name: 'pools that supply all of the unsuffixed group are paired with one host',
    rewrite: (query, trees) =>
      trees.map((root) => ({ ...query, rootTraits: requiring(uniqueTraitOf(root), query.rootTraits) })),
  },
];

/** The rewritten queries need the latest microversion, so this applies `isolate` and the older forms itself. */
export function askingAround(bugs: readonly Bug[], ask: Ask, trees: readonly UsedProvider[]): Ask {
  const roots = new Map(nodesOf(trees).map(({ name, path }) => [uuidOf(name), uuidOf(path[0]?.name as string)]));
  return async (query) => {
    const { version, policy, groups } = query;
    let queries: Query[] = [{ ...query, version: 39 }];
    for (const bug of bugs) queries = queries.flatMap((each) => bug.rewrite(each, trees));
    const answers: Answer[] = [];
    for (const each of queries) answers.push(await ask(each));
    const isValid = ({ allocations, mappings = {} }: AllocationRequest): boolean =>
      (policy !== 'isolate' || areDistinct(groups.flatMap(({ suffix }) => (suffix && mappings[suffix]) || []))) &&
      (version >= 29 || areDistinct(Object.keys(allocations).map((uuid) => roots.get(uuid))));
    const requests = distinct(answers.flatMap(({ allocation_requests }) => allocation_requests)).filter(isValid);
    const subjectOf = (uuid: string): string | undefined => (version >= 29 ? roots.get(uuid) : uuid);
    const shown = new Set(requests.flatMap(({ allocations }) => Object.keys(allocations).map(subjectOf)));
    const summaries = answers
      .flatMap(({ provider_summaries }) => Object.entries(provider_summaries))
      .filter(([uuid]) => shown.has(subjectOf(uuid)))
      .map(([uuid, summary]) => [uuid, summaryAt(query, summary)]);
    return { allocation_requests: requests, provider_summaries: Object.fromEntries(summaries) };
  };
}

function summaryAt({ version, groups }: Query, summary: Answer['provider_summaries'][string]): object {
  if (version >= 29) return summary;
  const isShown = (name: string): boolean => version >= 27 || groups.some(({ resources }) => name in resources);
  const resources = Object.fromEntries(Object.entries(summary.resources).filter(([name]) => isShown(name)));
  return { resources, ...(version >= 17 && { traits: summary.traits }) };
}

function requiring(trait: string, { anyOf, forbid }: Terms): Terms {
  return { anyOf: [...anyOf, [trait]], forbid };
}

function areDistinct(items: readonly unknown[]): boolean {
  return new Set(items).size === items.length;
}
