// Adapts the fleet's constraints and the engine's costs to the one form that the solver uses.
import { type Batch, shardCost } from '@berth/engine';
import {
  byName,
  type Fleet,
  freeCapacity,
  type Host,
  instancesLeftOn,
  ioOpsLeftOn,
  type Needs,
  type Pick,
  type Proposal,
  type Provider,
  picksOf,
} from '@berth/state';

/** A constraint or a weighted cost, as a cost function that is infinite where a constraint rejects the host. */
export interface SolverRule {
  readonly name: string;
  readonly shape?: (needs: Needs) => unknown;
  readonly ofHost?: (host: Host, needs: Needs) => number;
  readonly ofPicks?: (picks: readonly Pick[], needs: Needs) => number;
}

export function constraintsOf(fleet: Fleet): SolverRule[] {
  return fleet.constraints.map((constraint) => ({
    name: constraint.name,
    shape: constraint.shape ? (needs) => constraint.shape?.(needs, fleet) : constraint.shapeInBatch,
    ofHost: (host, needs) => (constraint.admits(host, needs, fleet) ? 0 : Number.POSITIVE_INFINITY),
  }));
}

/** Every cost except the strategy, which `BatchStrategy` computes over the whole fleet. */
export function costsOf({ fleet, engine }: Batch): SolverRule[] {
  return engine.profile.nonStrategyCosts.map(
    ({ cost, weight }): SolverRule => ({
      name: cost.name,
      shape: cost.shape && ((needs) => cost.shape?.(needs, fleet)),
      ofHost: cost.ofHost && ((host, needs) => weight * (cost.ofHost?.(host, needs, fleet) ?? 0)),
      ofPicks: cost.ofPicks && ((picks, needs) => weight * (cost.ofPicks?.(picks, needs, fleet) ?? 0)),
    }),
  );
}

/**
 * Sorts this scheduler's shard first, then by name. A plan uses equivalent hosts in this order, which avoids conflicts
 * with other schedulers wherever that costs nothing.
 */
export function ownShardFirst(hosts: readonly Host[], { jobs: [job], fleet }: Batch): Host[] {
  return hosts
    .map((host) => ({ host, distance: (job && shardCost.ofHost?.(host, job.needs, fleet)) ?? 0 }))
    .sort((a, b) => a.distance - b.distance || byName(a.host, b.host))
    .map(({ host }) => host);
}

export function freeCapacityOf(provider: Provider, resourceClass: string, needs: Needs): number {
  return Math.max(0, freeCapacity(provider, resourceClass, needs));
}

/** How many more instances the host's limits allow. A starting instance also counts as an I/O operation. */
export function instanceSlotsOn(host: Host, needs: Needs): number {
  return Math.max(0, Math.min(instancesLeftOn(host, needs), ioOpsLeftOn(host)));
}

/** The picks of a proposal that has passed `firstViolation`. */
export function checkedPicksOf(proposal: Proposal, needs: Needs, fleet: Fleet): Pick[] {
  return picksOf(proposal, needs, fleet.hosts.get(proposal.host) as Host) as Pick[];
}
