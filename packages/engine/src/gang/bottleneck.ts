import { domainOf, type Host } from '@berth/fleet';
import { serves } from '../demands.ts';
import type { Inquiry } from '../offers.ts';
import { searchTogether } from '../search/search.ts';
import type { Draft } from './draft.ts';
import { Network } from './network.ts';
import { limitQuota, pooledDemands, type Quota, sharedLimits, supplyQuotas } from './quotas.ts';

const MOST_ROUNDS = 64;
const NO_LIMIT: Quota = { perInstance: 1, stocksOf: () => [['', Number.MAX_SAFE_INTEGER]] };

/**
 * Whether a host's instances can take what another host needs in more than one way. If not, as when racks lie in
 * zones and no pool is used, filling each host in turn places as many as can be placed.
 */
export function areEntangled(hosts: readonly Host[], { needs }: Inquiry): boolean {
  const divisions = sharedLimits(needs).map(({ level }) => hosts.map((host) => domainOf(host, level)));
  return (
    divisions.some((one) => divisions.some((other) => !refines(one, other) && !refines(other, one))) ||
    pooledDemands(needs, hosts).length > 0 ||
    (needs.demands.some(({ amounts }) => amounts.length === 0) && hosts.some(({ pools }) => pools.length > 0))
  );
}

/** The draft's hosts that could take no more whatever the others held, each with how many it has. */
export function fullHosts(draft: Draft): Map<Host, number> {
  const { needs, fleet } = draft.inquiry;
  const alone = { ...needs, memberships: needs.memberships.filter(({ level }) => level === 'host') };
  const full = new Map<Host, number>();
  const { members } = draft;
  for (const host of new Set(members.map((member) => member.host))) {
    const own = members.filter((member) => member.host === host);
    const isBarred = !fleet.constraints.every((constraint) => constraint.admits(host, alone, fleet));
    for (const member of own) draft.remove(member);
    if (isBarred || !treeHolds(host, own.length + 1, draft.inquiry)) full.set(host, own.length);
    for (const member of own) draft.add(member);
  }
  return full;
}

/**
 * Proves, without trying any arrangement, that `count` instances can't fit. Each would flow from a domain of one
 * group limit, through its host, to a domain of another or to a supplier; some such flow falls short.
 */
export function hasBottleneck(
  hosts: readonly Host[],
  full: ReadonlyMap<Host, number>,
  count: number,
  { needs, fleet }: Inquiry,
): boolean {
  const mayFlow = (inlet: Quota, outlet: Quota): boolean => {
    const network = new Network();
    const scale = outlet.perInstance;
    for (const host of hosts) {
      for (const [stock, left] of inlet.stocksOf(host)) {
        network.connect('source', `from ${stock}`, Math.min(left, count) * scale);
        network.connect(`from ${stock}`, host, (full.get(host) ?? count) * scale);
      }
      for (const [stock, left] of outlet.stocksOf(host)) {
        network.connect(host, `to ${stock}`, count * scale);
        network.connect(`to ${stock}`, 'sink', left);
      }
    }
    return network.mayCarry('source', 'sink', count * scale, MOST_ROUNDS);
  };
  const limits = sharedLimits(needs).map((limit) => limitQuota(limit, fleet));
  const outlets = [...limits, ...supplyQuotas(needs, hosts), NO_LIMIT];
  return (limits.length > 0 ? limits : [NO_LIMIT]).some((inlet, index) =>
    outlets.slice(limits.length > 0 ? index + 1 : 0).some((outlet) => !mayFlow(inlet, outlet)),
  );
}

/** Whether the host's own providers have room for what no pool could supply in their place. */
function treeHolds({ providers, pools }: Host, copies: number, { needs, fleet, effort }: Inquiry): boolean {
  const units = needs.demands.map((demand) =>
    Math.max(0, demand.count - pools.filter((pool) => serves(pool, demand)).length),
  );
  const subtrees = needs.subtrees.filter((members) =>
    members.every(({ index, count }) => units[index] === count),
  );
  const problem = { providers, needs: { ...needs, subtrees }, units, policy: fleet.policy };
  return searchTogether(problem, copies, effort) !== undefined;
}

/** Whether hosts that are together in one division are always together in the other. */
function refines(fine: readonly unknown[], coarse: readonly unknown[]): boolean {
  const within = new Map(fine.map((domain, index) => [domain, coarse[index]]));
  return fine.every((domain, index) => within.get(domain) === coarse[index]);
}
