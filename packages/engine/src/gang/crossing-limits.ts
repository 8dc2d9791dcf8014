import { domainOf, type Host, type Membership } from '@berth/fleet';
import type { Market } from '../market.ts';
import type { Draft } from './draft.ts';

/** What one more host costs to try, in the units of an effort. */
const STEP_COST = 50;

/**
 * Taking the best host each time fills limits that nest, such as racks in zones, as far as they can be filled. When
 * they cross, as racks and power feeds or racks and pools may, the first choices can be wrong. This tries the others.
 */
export function tryOtherHosts(draft: Draft, count: number, market: Market): void {
  const { needs, effort } = draft.inquiry;
  const limits = needs.memberships.filter(
    ({ policy, soft, level }) => policy === 'anti-affinity' && !soft && level !== 'host',
  );
  if (limits.length === 0) return;
  const greedy = draft.members;
  draft.reset();
  const offers = market.all(draft.inquiry);
  const pooled = new Map(
    offers.map(({ host, route }) => [host, JSON.stringify(route.pools.map(({ name }) => name))]),
  );
  const hosts = [...pooled.keys()];
  const divisions = [
    hosts.map((host) => pooled.get(host)),
    ...limits.map(({ level }) => hosts.map((host) => domainOf(host, level))),
  ];
  const crossing = divisions.some((one) =>
    divisions.some((other) => !refines(one, other) && !refines(other, one)),
  );

  let spent = 0;
  const extend = (from: number): boolean => {
    if (draft.size === count) return true;
    const rest = hosts.slice(from);
    spent += rest.length;
    if (limits.some((limit) => spareIn(rest, limit, draft) < count - draft.size)) return false;
    return rest.some((host, index) => {
      spent += STEP_COST;
      const member = spent <= effort.allowance && draft.addOn(host);
      if (!member || extend(from + index)) return Boolean(member);
      draft.remove(member);
      return false;
    });
  };
  if (crossing && extend(0)) return;
  effort.cut ||= spent > effort.allowance;
  effort.spend(spent);
  draft.reset(greedy);
}

/** Whether hosts that are together in one division are always together in the other. */
function refines(fine: readonly unknown[], coarse: readonly unknown[]): boolean {
  const within = new Map(fine.map((domain, index) => [domain, coarse[index]]));
  return fine.every((domain, index) => within.get(domain) === coarse[index]);
}

/** How many more members the domains of these hosts allow. */
function spareIn(hosts: readonly Host[], limit: Membership, { inquiry }: Draft): number {
  const members = inquiry.fleet.groups.domains(limit);
  const domains = new Set(hosts.flatMap((host) => domainOf(host, limit.level) ?? []));
  return [...domains].reduce(
    (spare, domain) => spare + Math.max(0, limit.max - (members.get(domain)?.get('') ?? 0)),
    0,
  );
}
