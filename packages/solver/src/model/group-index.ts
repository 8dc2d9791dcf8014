import { getOrInsert } from '@berth/base';
import { domainOf, type Fleet, type GroupMembership, type Needs } from '@berth/state';
import { type Group, type GroupRef, NO_DOMAIN } from '../search/problem.ts';
import type { TemplatedHost } from './host-classifier.ts';

interface LevelDomains {
  readonly numbers: ReadonlyMap<string, number>;
  readonly byHost: Int32Array;
}

interface IndexedGroup {
  readonly group: Group;
  readonly partitions: string[];
}

/** Returns a function that converts a request's groups to the model's form, numbering their domains and partitions. */
export function groupIndexer(fleet: Fleet, hosts: readonly TemplatedHost[]): (needs: Needs) => GroupRef[] {
  const levels = new Map<string, LevelDomains>();
  const groups = new Map<string, IndexedGroup>();

  function indexGroup(membership: GroupMembership, weight: number): IndexedGroup {
    const { policy, max, level } = membership;
    const { numbers, byHost } = getOrInsert(levels, level, () => domainsAt(level, hosts));
    const partitions: string[] = [];
    const existing = new Map<number, number[]>();
    for (const [domain, counts] of fleet.groups.domains(membership)) {
      for (const partition of counts.keys()) indexOrAppend(partitions, partition);
      const members = partitions.map((partition) => counts.get(partition) ?? 0);
      // A domain with none of the model's hosts still gets a number, because its members anchor an affinity group.
      existing.set(numbers.get(domain) ?? numbers.size + existing.size, members);
    }
    return { group: { policy, max, weight, domains: byHost, existing }, partitions };
  }

  return ({ memberships }) => {
    // The engine's group cost is the mean over a request's soft rules.
    const softWeight = fleet.policy.costs.group / memberships.filter(({ soft }) => soft).length;
    return memberships.map((membership) => {
      const weight = membership.soft ? softWeight : Number.POSITIVE_INFINITY;
      const known = getOrInsert(groups, membership.group + membership.ruleText, () => indexGroup(membership, weight));
      return { group: known.group, partition: indexOrAppend(known.partitions, membership.partition) };
    });
  };
}

function domainsAt(level: string, hosts: readonly TemplatedHost[]): LevelDomains {
  const numbers = new Map<string, number>();
  const byHost = Int32Array.from(hosts, ({ host }) => {
    const domain = domainOf(host, level);
    return domain === undefined ? NO_DOMAIN : getOrInsert(numbers, domain, () => numbers.size);
  });
  return { numbers, byHost };
}

function indexOrAppend(names: string[], name: string): number {
  return names.includes(name) ? names.indexOf(name) : names.push(name) - 1;
}
