import type { Proposal, Reason } from '@berth/contracts';
import { type Fleet, type Needs, proposalOf } from '@berth/fleet';
import { Forecast } from './dense/forecast.ts';
import { explain } from './explain/explain.ts';
import { Draft } from './gang/draft.ts';
import { placeGang } from './gang/gang.ts';
import { Market } from './market.ts';
import { picksOf } from './offers.ts';
import { Effort } from './search/effort.ts';

export type Decision = { readonly placements: Proposal[] } | { readonly reason: Reason };

export class Engine {
  readonly #fleet: Fleet;
  readonly #market = new Market();
  readonly #forecast: Forecast;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    this.#forecast = new Forecast(fleet, () => this.#market.clear());
  }

  /** Adds a new boot to the mix that `dense` places for. Call it after deciding, so that a dry run answers alike. */
  observe(needs: Needs, count: number): void {
    this.#forecast.observe(needs.definition, count);
  }

  /**
   * Places all of `count` instances or none, and leaves the fleet as it was. With `skip`, it passes over that many
   * of the best hosts where there are others, to get out of another scheduler's way.
   */
  place(needs: Needs, count: number, skip = 0): Decision {
    const inquiry = { needs, fleet: this.#fleet, effort: new Effort(), snapshot: this.#forecast.snapshot() };
    if (count === 1) {
      const offer = this.#market.best(inquiry, skip);
      const picks = offer && picksOf(offer, inquiry);
      return picks ? { placements: [proposalOf(0, offer.host, picks)] } : { reason: explain(inquiry, 0, 1) };
    }
    const draft = new Draft(inquiry);
    try {
      placeGang(draft, count, this.#market, skip);
      if (draft.size < count) return { reason: explain(inquiry, draft.size, count) };
      return {
        placements: draft.members.map(({ host, picks }, instance) => proposalOf(instance, host, picks)),
      };
    } finally {
      draft.reset();
    }
  }
}
