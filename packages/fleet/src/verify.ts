import { isDeepStrictEqual } from 'node:util';
import type { Allocations, Proposal } from '@berth/contracts';
import { CONSTRAINTS } from './constraints/index.ts';
import type { Fleet } from './fleet.ts';
import type { Needs } from './needs.ts';
import { allocationsOf, covers, type Pick } from './picks.ts';
import { canSupply, drawLimit, roomIn } from './supply.ts';
import type { Host } from './tree.ts';

/** The name of the first rule that a proposed placement breaks right now, if any. Nothing in it is trusted. */
export function verify(proposal: Proposal, needs: Needs, fleet: Fleet): string | undefined {
  const host = fleet.hosts.get(proposal.host);
  if (!host) return 'host';
  const broken = CONSTRAINTS.find((constraint) => !constraint.admits(host, needs, fleet));
  if (broken) return broken.name;
  const picks = picksOf(proposal, needs, host);
  if (!picks || !arranged(picks, needs)) return 'parts';
  if (!isDeepStrictEqual(allocationsOf(picks), proposal.allocations)) return 'allocations';
  return hasRoom(proposal.allocations, picks) ? undefined : 'capacity';
}

function picksOf({ suppliers }: Proposal, needs: Needs, host: Host): Pick[] | undefined {
  const picks: Pick[] = [];
  for (const demand of needs.demands) {
    for (let unit = 0; unit < demand.count; unit++) {
      const name = suppliers ? suppliers[picks.length] : host.name;
      const provider =
        host.providers.find((own) => own.name === name) ?? host.pools.find((pool) => pool.name === name);
      if (!provider || !canSupply(provider, demand)) return undefined;
      picks.push({ demand, provider });
    }
  }
  return picks;
}

function arranged(picks: readonly Pick[], { definition, demands, subtrees }: Needs): boolean {
  const apart = (some: readonly Pick[]): boolean =>
    new Set(some.map(({ provider }) => provider)).size === some.length;
  const anchored = (some: readonly Pick[]): boolean =>
    some.some((top) => some.every(({ provider }) => covers(top.provider, provider)));
  return (
    demands.every((demand) => demand.count === 1 || apart(picks.filter((pick) => pick.demand === demand))) &&
    (!definition.isolate || apart(picks.filter(({ demand }) => demand.part !== undefined))) &&
    subtrees.every((members) => anchored(picks.filter(({ demand }) => members.includes(demand))))
  );
}

function hasRoom(allocations: Allocations, picks: readonly Pick[]): boolean {
  return picks.every(({ demand, provider }) =>
    demand.amounts.every(([resourceClass]) => {
      const drawn = allocations[provider.name]?.[resourceClass] ?? 0;
      return drawn <= Math.min(roomIn(provider, resourceClass), drawLimit(provider, resourceClass));
    }),
  );
}
