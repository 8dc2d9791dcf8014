import { groupBy } from '@berth/collections';
import { canonicalJson } from '@berth/contracts';
import type { Host, Needs } from '@berth/fleet';
import type { Batch, Plan } from '../batch.ts';
import { constraintsOf, costsOf, ownFirst, type Rule } from '../rules.ts';
import type { Strategy } from '../strategy.ts';
import { LONGEST_STRETCH_MS, now } from '../time.ts';
import { Blueprint, buildOf, type Gauge, Pools } from './blueprint.ts';
import type { Row, Site } from './problem.ts';
import { priceOn, type Verdict, Verdicts } from './verdicts.ts';

/** What a host costs to survey, and how much of the budget may go on that. */
const MS_PER_HOST = 0.01;
const MS_PER_HOST_AND_SHAPE = 0.0001;
const BUDGET_SHARE = 0.3;
const FEWEST_HOSTS = 1000;
const MOST_HOSTS = 30_000;

export interface Surveyed {
  readonly host: Host;
  readonly blueprint: Blueprint;
}

interface Measured extends Surveyed {
  readonly place: number;
  readonly rows: readonly Row[];
  readonly openingCost: number;
}

/** All hosts; or, when they are too many for the budget, those of the greedy plan and an even sample of the rest. */
export function hostsToSurvey(batch: Batch, greedy: Plan, shapes: number): Host[] {
  const { fleet, budgetMs } = batch;
  const allowedMs = Math.min(budgetMs * BUDGET_SHARE, LONGEST_STRETCH_MS / 2);
  const affordable = allowedMs / (MS_PER_HOST + shapes * MS_PER_HOST_AND_SHAPE);
  const stride = Math.ceil(fleet.hosts.size / Math.min(Math.max(affordable, FEWEST_HOSTS), MOST_HOSTS));
  const used = new Set(greedy.flatMap((proposals) => proposals?.map(({ host }) => host) ?? []));
  const hosts = [...fleet.hosts.values()].filter(({ name }, index) => index % stride === 0 || used.has(name));
  return ownFirst(hosts, batch);
}

/** What the hosts offer to the requests of a batch. */
export class Survey {
  readonly pools = new Pools();
  readonly #hosts: readonly Surveyed[];
  readonly #blueprints: readonly Blueprint[];
  readonly #costs: readonly Rule[];
  readonly #verdicts: Verdicts;
  readonly #forms = new Map<string, number | undefined>();
  readonly #deadline: number;

  constructor(batch: Batch, hosts: readonly Host[], strategy: Strategy) {
    const { jobs, fleet, budgetMs } = batch;
    this.#deadline = now() + Math.min(budgetMs, LONGEST_STRETCH_MS);
    // Soft groups depend on the other placements, so the model reckons them itself.
    this.#costs = costsOf(batch).filter(({ name }) => name !== 'group');
    this.#verdicts = new Verdicts(hosts, [...constraintsOf(fleet), ...this.#costs]);
    const hasParts = jobs.some(({ needs }) => needs.definition.parts);
    // A plugin's cost may read anything of the providers that it prices, so no host can stand for another.
    const isEachUnique = this.#costs.some(({ name, ofPicks }) => ofPicks && name !== 'prefer');
    const blueprints = new Map<string, Blueprint>();
    this.#hosts = hosts.map((host) => {
      const build = isEachUnique ? host.name : buildOf(host, strategy, hasParts);
      const blueprint = blueprints.get(build) ?? new Blueprint(host, strategy, this.pools);
      blueprints.set(build, blueprint);
      return { host, blueprint };
    });
    this.#blueprints = [...blueprints.values()];
  }

  /** Undefined for a request that is outside the model, as all are once the survey's time is up. */
  termsOf(needs: Needs): { form: number; verdict: Verdict } | undefined {
    if (now() > this.#deadline) return undefined;
    try {
      const form = this.#formOf(needs);
      return form === undefined ? undefined : { form, verdict: this.#verdicts.of(needs) };
    } catch {
      // A plugin that throws fails this request alone, on the greedy path.
      return undefined;
    }
  }

  /** Sorts the hosts into sites, and lists them in the order in which the sites number them. */
  sitesFor(verdicts: readonly Verdict[], gauge: Gauge): { sites: Site[]; hosts: Surveyed[] } {
    const hosts: Surveyed[] = [];
    const sites = this.#sortAlike(gauge).map((alike, index): Site => {
      const { place, rows, openingCost, blueprint } = alike[0] as Measured;
      const first = hosts.length;
      for (const host of alike) hosts.push(host);
      const costs = new Float64Array(verdicts.map((verdict) => priceOn(place, verdict)));
      return { index, first, hosts: alike.length, openingCost, rows, options: blueprint.options, costs };
    });
    return { sites, hosts };
  }

  #sortAlike(gauge: Gauge): Measured[][] {
    const measured = this.#hosts.map(({ host, blueprint }, place): Measured => {
      const rows = blueprint.rowsOf(host, gauge);
      return { host, blueprint, place, rows, openingCost: gauge.strategy.openingCost(host) };
    });
    const stateOf = ({ rows, openingCost }: Measured): string =>
      rows.reduce((state, { room, slope, bend }) => `${state} ${room} ${slope} ${bend}`, String(openingCost));
    let sorts = [...groupBy(measured, ({ blueprint }) => blueprint).values()].flatMap((built) => [
      ...groupBy(built, stateOf).values(),
    ]);
    for (const { prices } of this.#verdicts.columns) {
      const split: Measured[][] = [];
      for (const alike of sorts) {
        if (alike.length === 1) split.push(alike);
        else for (const part of groupBy(alike, ({ place }) => prices[place]).values()) split.push(part);
      }
      sorts = split;
    }
    return sorts;
  }

  #formOf(needs: Needs): number | undefined {
    const { resources, parts, isolate, sameSubtree } = needs.definition;
    const shapes = this.#costs.map(({ ofPicks, shape }) => ofPicks && shape?.(needs));
    const key = canonicalJson([resources, parts, isolate, sameSubtree, shapes]);
    if (!this.#forms.has(key)) {
      const form = this.#forms.size;
      const isListed = this.#blueprints.every((blueprint) => blueprint.learn(form, needs, this.#costs));
      this.#forms.set(key, isListed ? form : undefined);
    }
    return this.#forms.get(key);
  }
}
