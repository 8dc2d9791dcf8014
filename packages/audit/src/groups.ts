import type { GroupRule, InstanceEntity, WorkloadEntity } from '@berth/contracts';
import type { Fault } from './finding.ts';
import { groupName, placesOf, type Register } from './register.ts';
import { domainOf } from './terms.ts';

/** A domain in which a group's rule doesn't hold. */
export interface Breach extends Fault {
  readonly domain: string;
}

interface Member {
  readonly instance: InstanceEntity;
  readonly partition: string | undefined;
}

/** The workload's hard rules, by `groupName`. */
export function hardRulesOf(workload: WorkloadEntity | undefined): Array<[string, GroupRule]> {
  if (!workload) return [];
  const rules = (workload.definition.groups ?? []).filter(({ soft }) => !soft);
  return rules.map((rule) => [groupName(workload, rule), rule]);
}

export function breachesOf(group: string, rule: GroupRule, register: Register): Breach[] {
  const { name, policy, level = 'host', max = 1 } = rule;
  const domains = membersByDomain(group, level, register);
  const everyone = new Set([...domains.values()].flat());
  const faultIn = (members: readonly Member[]): string | false => {
    if (policy === 'anti-affinity')
      return members.length > max && `${members.length} members, of ${max} allowed,`;
    if (policy === 'partition')
      return new Set(members.map(({ partition }) => partition)).size > 1 && 'several partitions';
    // A lone member is in two domains while it moves.
    return domains.size > 1 && everyone.size > 1 && 'members outside, as well as';
  };
  return [...domains].flatMap(([domain, members]): Breach[] => {
    const fault = faultIn(members);
    const message = `the ${policy} group ${name} has ${fault} in ${level} ${domain}`;
    return fault ? [{ rule: 'groups', domain, message }] : [];
  });
}

function membersByDomain(group: string, level: string, register: Register): Map<string, Member[]> {
  const domains = new Map<string, Member[]>();
  for (const workload of register.groups.of(group)) {
    const partition = workload.definition.groups?.find(
      (rule) => groupName(workload, rule) === group,
    )?.partition;
    for (const instance of register.instances.of(workload.workload)) {
      const member = { instance, partition };
      for (const domain of new Set(placesOf(instance).map(({ host }) => domainOf(host, level, register)))) {
        if (domain !== undefined) (domains.get(domain) ?? domains.set(domain, []).get(domain))?.push(member);
      }
    }
  }
  return domains;
}
