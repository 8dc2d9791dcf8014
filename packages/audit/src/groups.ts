import type { GroupRule } from '@berth/api';
import type { InstanceEntity, WorkloadEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { domainOf } from './limits.ts';
import { groupKey, placesOf, type ReplayedState } from './replayed-state.ts';

/** A topology domain in which a group's rule is broken. */
export interface GroupViolation extends Problem {
  readonly domain: string;
}

interface Member {
  readonly instance: InstanceEntity;
  readonly partition: string | undefined;
}

/** The workload's hard group rules, each with its `groupKey`. */
export function hardRulesOf(workload: WorkloadEntity | undefined): Array<[string, GroupRule]> {
  if (!workload) return [];
  const rules = (workload.definition.groups ?? []).filter(({ soft }) => !soft);
  return rules.map((rule) => [groupKey(workload, rule), rule]);
}

export function checkGroup(group: string, rule: GroupRule, state: ReplayedState): GroupViolation[] {
  const { name, policy, level = 'host', max = 1 } = rule;
  const domains = membersByDomain(group, level, state);
  const allMembers = new Set([...domains.values()].flat());
  const problemIn = (members: readonly Member[]): string | false => {
    if (policy === 'anti-affinity') return members.length > max && `${members.length} members, of ${max} allowed,`;
    if (policy === 'partition')
      return new Set(members.map(({ partition }) => partition)).size > 1 && 'several partitions';
    // A group's only member is in two domains while it moves, which is allowed.
    return domains.size > 1 && allMembers.size > 1 && 'members outside, as well as';
  };
  return [...domains].flatMap(([domain, members]): GroupViolation[] => {
    const problem = problemIn(members);
    const message = `the ${policy} group ${name} has ${problem} in ${level} ${domain}`;
    return problem ? [{ rule: 'groups', domain, message }] : [];
  });
}

function membersByDomain(group: string, level: string, state: ReplayedState): Map<string, Member[]> {
  const domains = new Map<string, Member[]>();
  for (const workload of state.groups.of(group)) {
    const partition = workload.definition.groups?.find((rule) => groupKey(workload, rule) === group)?.partition;
    for (const instance of state.instances.of(workload.workload)) {
      const member = { instance, partition };
      for (const domain of new Set(placesOf(instance).map(({ host }) => domainOf(host, level, state)))) {
        if (domain !== undefined) (domains.get(domain) ?? domains.set(domain, []).get(domain))?.push(member);
      }
    }
  }
  return domains;
}
