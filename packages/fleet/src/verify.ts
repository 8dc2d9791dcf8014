import { isDeepStrictEqual } from 'node:util';
import type { Allocations, InstanceEntity, Place, Proposal } from '@berth/contracts';
import { drawnFrom, drawsOf, totalsOf } from './allocations.ts';
import type { Fleet } from './fleet.ts';
import type { Needs } from './needs.ts';
import { inboundOf } from './occupants.ts';
import { areDrawnBy, covers, type Pick } from './picks.ts';
import type { Provider } from './provider.ts';
import { canSupply, drawLimit, roomIn } from './supply.ts';
import type { Host } from './tree.ts';
import { Trial } from './trial.ts';

/** The name of the first rule that a proposed placement breaks right now, if any. Nothing in it is trusted. */
export function verify(proposal: Proposal, needs: Needs, fleet: Fleet): string | undefined {
  const host = fleet.hosts.get(proposal.host);
  if (!host) return 'host';
  const broken = fleet.constraints.find((constraint) => !constraint.admits(host, needs, fleet));
  if (broken) return broken.name;
  const picks = picksOf(proposal, needs, host);
  if (!picks || !arranged(picks, needs)) return 'parts';
  if (!areDrawnBy(proposal.allocations, picks)) return 'allocations';
  return hasRoom(proposal.allocations, picks, needs) ? undefined : 'capacity';
}

/** Whether they all fit now, each on top of those before it. */
export function allFit(proposals: readonly Proposal[], needs: Needs, fleet: Fleet): boolean {
  return Trial.quietly(fleet, (trial) =>
    proposals.every((proposal, index) => {
      if (verify(proposal, needs, fleet) !== undefined) return false;
      if (index < proposals.length - 1) trial.hold(proposal, needs.memberships);
      return true;
    }),
  );
}

/** Whether the instance may move there now. If so, the trial is left holding the destination. */
export function moveFits(instance: InstanceEntity, to: Proposal, needs: Needs, trial: Trial): boolean {
  const { fleet } = trial;
  const fits = Trial.quietly(fleet, (departure) => {
    departure.depart(instance);
    return (
      to.instance === instance.instance &&
      verify(to, { ...needs, leaving: instance.host }, fleet) === undefined
    );
  });
  if (fits) trial.hold(inboundOf(instance, to), needs.memberships);
  return fits;
}

/** Whether a reserved place is worth holding: it is of the right size, and could be had once it is vacated. */
export function couldHonour({ host: name, allocations }: Place, needs: Needs, fleet: Fleet): boolean {
  const host = fleet.hosts.get(name);
  const draws = drawsOf(allocations);
  return (
    host !== undefined &&
    isDeepStrictEqual(totalsOf(draws), Object.fromEntries(needs.totals)) &&
    fleet.constraints.every(({ kind, admits }) => kind === 'room' || admits(host, needs, fleet)) &&
    draws.every(([supplier, resourceClass, amount]) => {
      const provider = supplierFor(host, supplier);
      return provider && !provider.closure && amount <= roomIn(provider, resourceClass, needs, true);
    })
  );
}

function supplierFor({ providers, pools }: Host, name: string | undefined): Provider | undefined {
  return providers.find((own) => own.name === name) ?? pools.find((pool) => pool.name === name);
}

/** Which provider serves each unit of demand. Undefined if one of them can't. */
export function picksOf({ suppliers }: Proposal, needs: Needs, host: Host): Pick[] | undefined {
  const picks: Pick[] = [];
  for (const demand of needs.demands) {
    for (let unit = 0; unit < demand.count; unit++) {
      const provider = supplierFor(host, suppliers ? suppliers[picks.length] : host.name);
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

function hasRoom(allocations: Allocations, picks: readonly Pick[], needs: Needs): boolean {
  return picks.every(({ demand, provider }) =>
    demand.amounts.every(([resourceClass]) => {
      const drawn = drawnFrom(allocations, provider.name, resourceClass);
      return drawn <= Math.min(roomIn(provider, resourceClass, needs), drawLimit(provider, resourceClass));
    }),
  );
}
