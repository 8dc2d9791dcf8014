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

/** `locate` gives a host's domain. */
export function checkGroup(group: string, rule: GroupRule, state: ReplayedState, locate = domainOf): GroupViolation[] {
  const { name, policy, level = 'host', max = 1 } = rule;
  const domainOfHost = (host: string): string | undefined => locate(host, level, state);
  // An affinity group is in two domains while it moves as one, which is allowed.
  const domains = membersByDomain(
    membersOf(group, state),
    policy === 'affinity' ? destinationOf : hostsOf,
    domainOfHost,
  );
  const problemIn = (members: readonly Member[]): string | false => {
    if (policy === 'anti-affinity') return members.length > max && `${members.length} members, of ${max} allowed,`;
    if (policy === 'partition')
      return new Set(members.map(({ partition }) => partition)).size > 1 && 'several partitions';
    return domains.size > 1 && 'members outside, as well as';
  };
  return [...domains].flatMap(([domain, members]): GroupViolation[] => {
    const problem = problemIn(members);
    const message = `the ${policy} group ${name} has ${problem} in ${level} ${domain}`;
    return problem ? [{ rule: 'groups', domain, message }] : [];
  });
}

/** Whether the group's members hold places in several domains, or on a host that is in none. */
export function isSpreadOut(group: string, { level = 'host' }: GroupRule, state: ReplayedState): boolean {
  const hosts = membersOf(group, state).flatMap(({ instance }) => hostsOf(instance));
  const domains = new Set(hosts.map((host) => domainOf(host, level, state)));
  return domains.size > 1 || domains.has(undefined);
}

/** The domains that the group's members will be in once their moves have finished. */
export function settledDomainsOf(
  group: string,
  { level = 'host' }: GroupRule,
  state: ReplayedState,
  counts: (instance: InstanceEntity) => boolean = () => true,
): Set<string | undefined> {
  const hosts = membersOf(group, state).flatMap(({ instance }) => (counts(instance) ? destinationOf(instance) : []));
  return new Set(hosts.map((host) => domainOf(host, level, state)));
}

function hostsOf(instance: InstanceEntity): string[] {
  return placesOf(instance).map(({ host }) => host);
}

/** Where the instance will be once its move has finished. */
function destinationOf({ host, move }: InstanceEntity): string[] {
  return [move?.host ?? host];
}

function membersOf(group: string, state: ReplayedState): Member[] {
  return state.groups.of(group).flatMap((workload) => {
    const partition = workload.definition.groups?.find((rule) => groupKey(workload, rule) === group)?.partition;
    return state.instances.of(workload.workload).map((instance) => ({ instance, partition }));
  });
}

function membersByDomain(
  members: readonly Member[],
  hostsOfMember: (instance: InstanceEntity) => string[],
  domainOfHost: (host: string) => string | undefined,
): Map<string, Member[]> {
  const domains = new Map<string, Member[]>();
  for (const member of members) {
    for (const domain of new Set(hostsOfMember(member.instance).map(domainOfHost))) {
      if (domain !== undefined) (domains.get(domain) ?? domains.set(domain, []).get(domain))?.push(member);
    }
  }
  return domains;
}
