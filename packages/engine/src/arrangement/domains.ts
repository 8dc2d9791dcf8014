// The first member of a hard affinity group decides its domain. This lists the domains worth trying for that member,
// and bounds what fits in a domain that is already decided.
import { getOrInsert } from '@berth/base';
import {
  byQueueOrder,
  domainOf,
  type Fleet,
  type GroupMembership,
  type Host,
  hardAffinitiesAmong,
  isHardAffinity,
  moverOf,
  type Needs,
  type Task,
} from '@berth/state';
import { lackOn, victimsToCover } from '../preemption/lack.ts';
import { isCheaper } from '../preemption/preemption-cost.ts';
import { passesCacheableMatchRules, passesPerRequestMatchRules } from '../scoring/candidates.ts';
import type { Placer } from './placer.ts';
import { totalsOf } from './totals.ts';

/** The task's hard affinity groups that have no domain yet. */
export function openGroupsOf({ needs }: Task, fleet: Fleet): GroupMembership[] {
  return needs.memberships.filter((group) => isHardAffinity(group) && fleet.groups.domains(group).size === 0);
}

/** The tasks' hard affinity groups that keep their domains, because a member stays where it is. */
export function anchoredGroupsOf(tasks: readonly Task[], fleet: Fleet): GroupMembership[] {
  const going = new Set(tasks.flatMap(({ consumer }) => consumer ?? []));
  return hardAffinitiesAmong(going, fleet).filter((group) =>
    [...fleet.groups.instances(group)].some((member) => !going.has(member)),
  );
}

/** Whether the members of such a group need more than the free capacity of its domain, in total. */
export function overfillsADomain(tasks: readonly Task[], fleet: Fleet): boolean {
  // An instance that may stay on its host needs less than its totals.
  const arriving = tasks.filter((task) => !moverOf(task) || task.needs.sourceHost !== undefined);
  return anchoredGroupsOf(tasks, fleet).some((group) => {
    const members = membersOf(group, arriving);
    const hosts = [...fleet.groups.domains(group).keys()].flatMap((domain) => fleet.hostsIn(group.level, domain));
    return members.length > 0 && lackOn(hosts, totalsOf(members), mostUrgentOf(members)).size > 0;
  });
}

function membersOf({ group }: GroupMembership, tasks: readonly Task[]): Task[] {
  return tasks.filter(({ needs }) => needs.memberships.some((own) => own.group === group));
}

/** It sees the most free capacity, because the fewest reservations apply to it. */
function mostUrgentOf(tasks: readonly Task[]): Needs {
  return tasks.reduce((a, b) => (byQueueOrder(b.needs.rank, a.needs.rank) < 0 ? b : a)).needs;
}

/**
 * Yields the hosts of each domain that might hold all the `tasks` that share the open groups of `first`. Without
 * eviction, the domain where it is reserved or runs now comes first, and then the others by their best hosts. With
 * eviction, those that need the lowest and fewest victims come first.
 */
export function* domainsFor(first: Task, tasks: readonly Task[], mayEvict: boolean, placer: Placer): Generator<Host[]> {
  const { fleet } = placer;
  const groups = openGroupsOf(first, fleet);
  const estimates = groups.map((group) => estimatorFor(group, tasks, mayEvict, placer));
  const keyOf = (host: Host): string => JSON.stringify(groups.map(({ level }) => domainOf(host, level)));
  const tried = new Set<string>();
  const isUntried = (host: Host): boolean => estimates.every((of) => of(host)) && !tried.has(keyOf(host));
  const take = (host: Host): Host[] => {
    tried.add(keyOf(host));
    const [smallest = []] = groups.map((group) => hostsBeside(host, group, fleet)).sort((a, b) => a.length - b.length);
    return smallest.filter((other) => keyOf(other) === keyOf(host));
  };
  if (mayEvict) {
    const ranked = [...fleet.hosts.values()]
      .filter(isUntried)
      .map((host) => ({ host, cost: estimates.flatMap((of) => of(host) ?? []) }))
      .sort((a, b) => Number(isCheaper(b.cost, a.cost)) - Number(isCheaper(a.cost, b.cost)));
    for (const { host } of ranked) if (isUntried(host)) yield take(host);
    return;
  }
  for (const name of [first.consumer?.reservation?.places[0]?.host, moverOf(first)?.host]) {
    const host = name === undefined ? undefined : fleet.hosts.get(name);
    if (host && isUntried(host)) yield take(host);
  }
  const next = (): Host | undefined => placer.bestHost(first.needs, isUntried);
  for (let host = next(); host; host = next()) yield take(host);
}

function hostsBeside(host: Host, { level }: GroupMembership, fleet: Fleet): Host[] {
  const domain = domainOf(host, level);
  return domain === undefined ? [] : fleet.hostsIn(level, domain);
}

/**
 * Returns, for a host's domain, an estimate of the victims that the group needs there, or undefined if it can't fit.
 */
function estimatorFor(
  group: GroupMembership,
  tasks: readonly Task[],
  mayEvict: boolean,
  { fleet, contextFor }: Placer,
): (host: Host) => readonly number[] | undefined {
  const members = membersOf(group, tasks);
  const totals = totalsOf(members);
  const needs = mostUrgentOf(members);
  const byWorkload = new Map(members.map((member) => [member.needs.definition, member.needs]));
  const contexts = [...byWorkload.values()].map((each) => contextFor({ ...each, sourceHost: undefined }));
  const estimate = (hosts: readonly Host[]): { cost?: readonly number[] } => {
    const lack = lackOn(hosts, totals, needs);
    if (lack.size > 0 && !mayEvict) return {};
    const suitsAll = contexts.every((context) =>
      hosts.some((host) => passesCacheableMatchRules(host, context) && passesPerRequestMatchRules(host, context)),
    );
    if (!suitsAll) return {};
    return { cost: lack.size === 0 ? [Number.NEGATIVE_INFINITY, 0] : victimsToCover(lack, hosts, needs, fleet) };
  };
  const known = new Map<string | undefined, ReturnType<typeof estimate>>();
  return (host) =>
    getOrInsert(known, domainOf(host, group.level), () => estimate(hostsBeside(host, group, fleet))).cost;
}
