import type { InstanceEntity, Proposal, Reason, Verdict } from '@berth/contracts';
import { type Fleet, type Host, type Needs, type Provider, restsOn, Trial } from '@berth/fleet';
import type { Cost } from './costs/cost.ts';
import { Forecast } from './dense/forecast.ts';
import { explain } from './explain/explain.ts';
import { bottleneckOn, verdictOn } from './explain/verdict.ts';
import { Draft } from './gang/draft.ts';
import { placeGang } from './gang/gang.ts';
import { Market } from './market.ts';
import { type Inquiry, offerOf } from './offers.ts';
import { placesFor } from './place.ts';
import { type Admission, Preemptor } from './preemption/preemptor.ts';
import type { Warrant } from './preemption/suspects.ts';
import { type Aim, type Rebalancing, rebalance } from './rebalance/rebalance.ts';
import { priceBy, type Rulebook, rulebookOf } from './rulebook.ts';
import { Effort } from './search/effort.ts';

export type Decision = { readonly placements: Proposal[] } | { readonly reason: Reason };

/** Who may have to leave for a request: nobody, lower priorities at once, or anyone in their own time. */
export type Means = 'free-room' | 'eviction' | 'patience';

const WARRANTS: Record<Exclude<Means, 'free-room'>, Warrant> = {
  eviction: { floor: Number.NEGATIVE_INFINITY },
  patience: { floor: 0, anyone: true },
};

/** Every method places all of `count` instances or none, and leaves the fleet as it was. */
export class Engine {
  readonly #fleet: Fleet;
  readonly #market = new Market();
  readonly #preemptor = new Preemptor(this.#market);
  readonly #addedCosts: readonly Cost[];
  #rulebook: Rulebook | undefined;
  readonly #forecast: Forecast;

  constructor(fleet: Fleet, addedCosts: readonly Cost[] = []) {
    this.#fleet = fleet;
    this.#addedCosts = addedCosts;
    this.#forecast = new Forecast(fleet, () => this.#market.clear());
  }

  get rulebook(): Rulebook {
    if (this.#rulebook?.policy !== this.#fleet.policy)
      this.#rulebook = rulebookOf(this.#fleet, this.#addedCosts);
    return this.#rulebook;
  }

  /** Adds new instances to the mix that `dense` places for. Call it after deciding, so that a dry run answers alike. */
  observe(needs: Needs, count: number): void {
    this.#forecast.observe(needs.definition, count);
  }

  /** With `skip`, it passes over that many of the best hosts where it can, to get out of another scheduler's way. */
  find(needs: Needs, count: number, skip = 0): Proposal[] | undefined {
    return placesFor(this.#inquiry(needs), count, this.#market, skip);
  }

  /** Why `find` gives nothing. This may look at every host. */
  explain(needs: Needs, count: number): Reason {
    return Draft.run(this.#inquiry(needs), (draft) => {
      placeGang(draft, count, this.#market, 0);
      return explain(this.#market.census(draft.inquiry), draft.inquiry, draft.size, count);
    });
  }

  verdictOn(host: Host, needs: Needs): Verdict {
    return verdictOn(host, this.#inquiry(needs));
  }

  /** The rule or resource class that stops a full host; undefined for one that would never take the instance. */
  bottleneckOn(host: Host, needs: Needs): string | undefined {
    return bottleneckOn(host, this.#inquiry(needs));
  }

  place(needs: Needs, count: number, skip = 0): Decision {
    const placements = this.find(needs, count, skip);
    return placements ? { placements } : { reason: this.explain(needs, count) };
  }

  /** Like `find`, but where there is no room it names the fewest instances whose leaving would make some. */
  admit(needs: Needs, count: number, means: Means, skip = 0): Admission | undefined {
    const placements = this.find(needs, count, skip);
    if (placements) return { placements, victims: [] };
    const warrant = this.#warrantFor(needs, means);
    return warrant && this.#preemptor.makeRoom(this.#inquiry(needs), count, warrant);
  }

  /** False when `admit` still gives nothing, if it gave nothing before these roots changed. It builds no ranking. */
  mightAdmit(needs: Needs, means: Means, changed: readonly Provider[]): boolean {
    const inquiry = this.#inquiry(needs);
    const warrant = this.#warrantFor(needs, means);
    // A change to a group's member, to a pool, or to whatever a plugin's rule without a shape reads, can open hosts
    // that have not changed themselves.
    const readsAnything = inquiry.rulebook.unshaped.constraints.some(({ concerns }) => !concerns);
    if (readsAnything || needs.memberships.some(({ soft }) => !soft)) return changed.length > 0;
    return changed.some(({ name, supplies }) => {
      const host = this.#fleet.hosts.get(name);
      if (!host) return [...needs.totals.keys()].some((resourceClass) => supplies.has(resourceClass));
      return offerOf(host, inquiry) || (warrant && this.#preemptor.mightMakeRoomOn(host, inquiry, warrant));
    });
  }

  /** Another host for an instance. It keeps to the pools that it has, if that host can reach them. */
  relocate(instance: InstanceEntity, needs: Needs, skip = 0): Proposal | undefined {
    return this.#afterDeparture(instance, needs, (leaving) =>
      Draft.run(this.#inquiry(leaving), (draft) => {
        const offer = this.#market.best(draft.inquiry, skip);
        const otherPools = offer?.host.pools.filter(({ name }) => !restsOn(instance, name));
        if (offer && !draft.addOn(offer.host, otherPools)) draft.accept(offer);
        return draft.proposals.map((proposal) => ({ ...proposal, instance: instance.instance }))[0];
      }),
    );
  }

  explainRelocation(instance: InstanceEntity, needs: Needs): Reason {
    return this.#afterDeparture(instance, needs, (leaving) => this.explain(leaving, 1));
  }

  rebalance(aim: Aim): Rebalancing {
    return rebalance(aim, this.#fleet, (instance, needs, to) =>
      this.#isWorseOff(instance, needs, to)
        ? undefined
        : this.relocate(instance, { ...needs, to: [to.name] }),
    );
  }

  /** Whether the host would cost the instance more, in distance or the like, than any gain in strategy can be worth. */
  #isWorseOff(instance: InstanceEntity, needs: Needs, to: Host): boolean {
    return this.#afterDeparture(instance, needs, (leaving) => {
      const costOn = (host: Host | undefined): number =>
        host ? priceBy({ constraints: [], costs: this.rulebook.sideCosts }, host, leaving, this.#fleet) : 0;
      const rise = costOn(to) - costOn(this.#fleet.hosts.get(instance.host));
      return rise > 0 && rise >= this.#fleet.policy.costs.strategy;
    });
  }

  #afterDeparture<Answer>(instance: InstanceEntity, needs: Needs, work: (leaving: Needs) => Answer): Answer {
    return Trial.run(this.#fleet, (trial) => {
      trial.depart(instance);
      return work({ ...needs, leaving: instance.host });
    });
  }

  #warrantFor({ rank }: Needs, means: Means): Warrant | undefined {
    if (means === 'free-room') return undefined;
    const hasVictims = this.#fleet.policy.preemption && this.#fleet.hasPreemptibleBelow(rank.priority);
    return means === 'patience' || hasVictims ? WARRANTS[means] : undefined;
  }

  #inquiry(needs: Needs): Inquiry {
    return {
      needs,
      fleet: this.#fleet,
      rulebook: this.rulebook,
      effort: new Effort(),
      snapshot: this.#forecast.snapshot(),
    };
  }
}
