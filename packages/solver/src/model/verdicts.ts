import { canonicalJson } from '@berth/contracts';
import type { Host, Needs } from '@berth/fleet';
import type { Rule } from '../rules.ts';
import { TOLERANCE } from '../score.ts';

/** What one rule makes of each host, for the requests of one shape. */
export interface Column {
  readonly index: number;
  readonly prices: Float64Array;
}

/** What all rules make of each host for one request: a part that is the same everywhere, and the rest. */
export interface Verdict {
  readonly everywhere: number;
  readonly columns: readonly Column[];
}

/** Asks each rule about each host once for each of that rule's own shapes, which are far fewer than the requests'. */
export class Verdicts {
  /** Those that differ between hosts. */
  readonly columns: Column[] = [];
  readonly #hosts: readonly Host[];
  readonly #rules: readonly Rule[];
  readonly #known = new Map<string, Column | number>();

  constructor(hosts: readonly Host[], rules: readonly Rule[]) {
    this.#hosts = hosts;
    this.#rules = rules.filter(({ ofHost }) => ofHost);
  }

  of(needs: Needs): Verdict {
    let everywhere = 0;
    const columns: Column[] = [];
    this.#rules.forEach((rule, index) => {
      const key = rule.shape && `${index} ${canonicalJson(rule.shape(needs))}`;
      const answer = (key === undefined ? undefined : this.#known.get(key)) ?? this.#ask(rule, needs);
      if (key !== undefined) this.#known.set(key, answer);
      if (typeof answer === 'number') everywhere += answer;
      else columns.push(answer);
    });
    return { everywhere, columns };
  }

  #ask({ ofHost }: Rule, needs: Needs): Column | number {
    const prices = new Float64Array(this.#hosts.length);
    let differs = false;
    for (let index = 0; index < prices.length; index++) {
      const price = ofHost?.(this.#hosts[index] as Host, needs) ?? 0;
      // A weight that only breaks ties would make every host a site of its own.
      prices[index] = price < TOLERANCE ? 0 : price;
      differs ||= prices[index] !== prices[0];
    }
    if (!differs) return prices[0] ?? 0;
    const column = { index: this.columns.length, prices };
    this.columns.push(column);
    return column;
  }
}

export function priceOn(host: number, { everywhere, columns }: Verdict): number {
  let price = everywhere;
  for (const { prices } of columns) price += prices[host] as number;
  return price;
}
