// All that the solver reads of the fleet's constraints and the engine's costs.
import type { Proposal } from '@berth/contracts';
import { turf } from '@berth/engine';
import {
  byName,
  type Fleet,
  type Host,
  heldAhead,
  ioOpsOf,
  type Needs,
  type Pick,
  type Provider,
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

/** The engine keeps no rankings by these, so they declare no shape. Within one batch, this is all that they read. */
const SHAPES = new Map<string, (needs: Needs) => unknown>([
  ['hosts', ({ definition }) => definition.hosts],
  ['destination', () => null],
  ['elsewhere', () => null],
  ['groups', ({ memberships }) => memberships.filter(({ soft }) => !soft)],
]);

export function constraintsOf(fleet: Fleet): Rule[] {
  return fleet.constraints.map((constraint) => ({
    name: constraint.name,
    shape: constraint.shape ? (needs) => constraint.shape?.(needs, fleet) : SHAPES.get(constraint.name),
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
export function seatsOn(host: Host, { rank }: Needs): number {
  const { maxInstances = Number.POSITIVE_INFINITY, maxIoOps = Number.POSITIVE_INFINITY } = host;
  return Math.max(
    0,
    Math.min(maxInstances - host.root.occupants - heldAhead(host.root, rank), maxIoOps - ioOpsOf(host)),
  );
}

/** The picks of a proposal that has passed `verify`. */
export function picksIn({ host, suppliers }: Proposal, { demands }: Needs, fleet: Fleet): Pick[] {
  const picks: Pick[] = [];
  for (const demand of demands) {
    for (let unit = 0; unit < demand.count; unit++) {
      picks.push({ demand, provider: fleet.provider(suppliers?.[picks.length] ?? host) as Provider });
    }
  }
  return picks;
}
