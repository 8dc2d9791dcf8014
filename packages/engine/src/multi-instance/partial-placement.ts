import { firstViolation, type Host, type Pick, type Proposal, type Provider, proposalOf } from '@berth/state';
import {
  applyPerRequestRules,
  bestCandidateOn,
  type Candidate,
  type PlacementContext,
  picksFor,
} from '../scoring/candidates.ts';

export interface PlacedInstance {
  readonly host: Host;
  readonly picks: readonly Pick[];
  /** Memoized, since each slice of a search checks and adds the instance again. */
  proposal?: Proposal;
}

/** The instances of one request that are placed so far. The fleet counts them as allocated until they are removed. */
export class PartialPlacement {
  readonly context: PlacementContext;
  readonly #releases = new Map<PlacedInstance, () => void>();

  constructor(context: PlacementContext) {
    this.context = context;
  }

  /** Runs `work` on a new partial placement, then removes its instances from the fleet. */
  static run<Result>(context: PlacementContext, work: (partial: PartialPlacement) => Result): Result {
    const partial = new PartialPlacement(context);
    try {
      return work(partial);
    } finally {
      partial.reset();
    }
  }

  get size(): number {
    return this.#releases.size;
  }

  get instances(): PlacedInstance[] {
    return [...this.#releases.keys()];
  }

  get proposals(): Proposal[] {
    return this.instances.map((placed, instance) => ({ ...proposalFor(placed), instance }));
  }

  add(placed: PlacedInstance): PlacedInstance {
    const { fleet, needs } = this.context;
    this.#releases.set(placed, fleet.addTentatively(proposalFor(placed), needs.memberships));
    return placed;
  }

  addCandidate(candidate: Candidate | undefined): PlacedInstance | undefined {
    const picks = candidate && picksFor(candidate, this.context);
    return picks && this.add({ host: candidate.host, picks });
  }

  /** Adds an instance on this host if one fits without using `excludedPools`. */
  addOnHost(host: Host, excludedPools: readonly Provider[] = []): PlacedInstance | undefined {
    const pools = host.pools.filter((pool) => !excludedPools.includes(pool));
    const candidate = bestCandidateOn({ ...host, pools }, this.context);
    return this.addCandidate(candidate && applyPerRequestRules({ ...candidate, host }, this.context));
  }

  remove(placed: PlacedInstance): void {
    this.#releases.get(placed)?.();
    this.#releases.delete(placed);
  }

  /** Adds those of an earlier slice's instances that still fit. */
  restore(instances: readonly PlacedInstance[]): void {
    const { fleet } = this.context;
    for (const placed of instances)
      if (fleet.hosts.get(placed.host.name) === placed.host && fits(placed, this.context)) this.add(placed);
  }

  /** Replaces all placed instances with the given ones. */
  reset(instances: readonly PlacedInstance[] = []): void {
    for (const placed of this.instances) this.remove(placed);
    for (const placed of instances) this.add(placed);
  }
}

export function fits(placed: PlacedInstance, { needs, fleet }: PlacementContext): boolean {
  return firstViolation(proposalFor(placed), needs, fleet) === undefined;
}

function proposalFor(placed: PlacedInstance): Proposal {
  placed.proposal ??= proposalOf(0, placed.host, placed.picks);
  return placed.proposal;
}
