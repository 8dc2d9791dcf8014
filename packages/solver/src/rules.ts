// All that the solver reads of the fleet's constraints and the engine's costs.
import type { Proposal } from '@berth/contracts';
import { turf } from '@berth/engine';
import {
  byName,
  type Fleet,
  type Host,
  instancesLeftOn,
  ioOpsLeftOn,
  type Needs,
  type Pick,
  type Provider,
  picksOf,
  roomIn,
} from '@berth/fleet';
import type { Batch } from './batch.ts';

/** A constraint or a weighted cost, as a price: infinite where it bars the host. */
export interface Rule {
  readonly name: string;
  readonly shape?: ((needs: Needs) => unknown) | undefined;
  readonly ofHost?: ((host: Host, needs: Needs) => number) | undefined;
  readonly ofPicks?: ((picks: readonly Pick[], needs: Needs) => number) | undefined;
}

export function constraintsOf(fleet: Fleet): Rule[] {
  return fleet.constraints.map((constraint) => ({
    name: constraint.name,
    shape: constraint.shape ? (needs) => constraint.shape?.(needs, fleet) : constraint.shapeInBatch,
    ofHost: (host, needs) => (constraint.admits(host, needs, fleet) ? 0 : Number.POSITIVE_INFINITY),
  }));
}

/** Every cost but the strategy, which a batch reckons over the fleet as a whole. */
export function costsOf({ fleet, engine }: Batch): Rule[] {
  return engine.rulebook.sideCosts.map(({ cost, weight }): Rule => {
    return {
      name: cost.name,
      shape: cost.shape && ((needs) => cost.shape?.(needs, fleet)),
      ofHost: cost.ofHost && ((host, needs) => weight * (cost.ofHost?.(host, needs, fleet) ?? 0)),
      ofPicks: cost.ofPicks && ((picks, needs) => weight * (cost.ofPicks?.(picks, needs, fleet) ?? 0)),
    };
  });
}

/**
 * This scheduler's own hosts first, and otherwise by name. A plan takes equal hosts in this order, which keeps it out
 * of other schedulers' way where that costs nothing.
 */
export function ownFirst(hosts: readonly Host[], { jobs: [job], fleet }: Batch): Host[] {
  return hosts
    .map((host) => ({ host, distance: (job && turf.ofHost?.(host, job.needs, fleet)) ?? 0 }))
    .sort((a, b) => a.distance - b.distance || byName(a.host, b.host))
    .map(({ host }) => host);
}

export function roomFor(provider: Provider, resourceClass: string, needs: Needs): number {
  return Math.max(0, roomIn(provider, resourceClass, needs));
}

/** How many more instances the host's limits admit. Each new one is starting, so it counts against both. */
export function seatsOn(host: Host, needs: Needs): number {
  return Math.max(0, Math.min(instancesLeftOn(host, needs), ioOpsLeftOn(host)));
}

/** The picks of a proposal that has passed `verify`. */
export function picksIn(proposal: Proposal, needs: Needs, fleet: Fleet): Pick[] {
  return picksOf(proposal, needs, fleet.hosts.get(proposal.host) as Host) as Pick[];
}
