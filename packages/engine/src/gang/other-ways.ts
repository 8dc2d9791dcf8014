import { canonicalJson } from '@berth/contracts';
import { allocationsOf, type Host, type Pick, proposalOf, providersServing, verify } from '@berth/fleet';
import { serves } from '../demands.ts';
import { byMerit, type Inquiry, offerOf, personalise } from '../offers.ts';
import { areEntangled, fullHosts, hasBottleneck } from './bottleneck.ts';
import type { Draft, Member } from './draft.ts';
import { limitQuota, type Quota, sharedLimits } from './quotas.ts';

/** What one more way costs to list or to try, in the units of an effort. */
const STEP_COST = 100;

/** Without picks, it takes those that are best at the time. */
interface Way {
  readonly host: Host;
  readonly picks?: readonly Pick[];
}

/**
 * When limits cross, as racks, power feeds and pools may, the first choices can be wrong. This tries the others: first
 * other hosts, then other providers too. If it finds nothing, and the effort is not cut, then nothing exists.
 */
export function tryOtherWays(draft: Draft, count: number, candidates: readonly Host[]): void {
  const { inquiry } = draft;
  if (!areEntangled(candidates, inquiry)) return;
  const greedy = draft.members;
  const full = fullHosts(draft);
  draft.reset();
  const hosts = candidates
    .flatMap((host) => offerOf(host, inquiry) ?? [])
    .flatMap((offer) => personalise(offer, inquiry) ?? [])
    .sort(byMerit)
    .map(({ host }) => host);
  if (areEntangled(hosts, inquiry) && !hasBottleneck(hosts, full, count, inquiry)) {
    if (new Attempt(draft, count).combine(hosts.map((host) => ({ host })))) return;
    const thorough = new Attempt(draft, count);
    if (thorough.combine(hosts.flatMap((host) => thorough.waysOn(host)))) return;
    inquiry.effort.cut ||= thorough.exhausted;
  }
  draft.reset(greedy);
}

/** One bounded, depth-first search, starting from an empty draft. */
class Attempt {
  readonly #draft: Draft;
  readonly #count: number;
  readonly #limits: readonly Quota[];
  #left: number;

  constructor(draft: Draft, count: number) {
    const { needs, fleet, effort } = draft.inquiry;
    this.#draft = draft;
    this.#count = count;
    this.#limits = sharedLimits(needs).map((limit) => limitQuota(limit, fleet));
    this.#left = effort.allowance;
  }

  get exhausted(): boolean {
    return this.#left < 0;
  }

  /** Instances are alike, so each takes the way of the one before it or a later one. */
  combine(ways: readonly Way[]): boolean {
    const draft = this.#draft;
    const missing = this.#count - draft.size;
    if (missing === 0) return true;
    if (!this.#spend(ways.length) || this.#limits.some((limit) => spareIn(ways, limit) < missing))
      return false;
    return ways.some((way, index) => {
      const member = this.#spend(STEP_COST) && this.#add(way);
      if (!member || this.combine(ways.slice(index))) return Boolean(member);
      draft.remove(member);
      return false;
    });
  }

  /** Every different set of allocations that one instance could have on the host. */
  waysOn(host: Host): Way[] {
    const { inquiry } = this.#draft;
    const ways = new Map<string, Way>();
    const providers = providersServing(host);
    const units = inquiry.needs.demands.flatMap((demand) =>
      Array.from({ length: demand.count }, () => demand),
    );
    const extend = (picks: readonly Pick[]): void => {
      const demand = units[picks.length];
      if (!this.#spend(STEP_COST)) return;
      if (!demand) {
        if (fits({ host, picks }, inquiry)) ways.set(canonicalJson(allocationsOf(picks)), { host, picks });
        return;
      }
      const last = picks.at(-1);
      for (const provider of providers.slice(
        last?.demand === demand ? providers.indexOf(last.provider) + 1 : 0,
      ))
        if (serves(provider, demand)) extend([...picks, { demand, provider }]);
    };
    extend([]);
    return [...ways.values()];
  }

  #add({ host, picks }: Way): Member | undefined {
    const draft = this.#draft;
    if (!picks) return draft.addOn(host);
    return fits({ host, picks }, draft.inquiry) ? draft.add({ host, picks }) : undefined;
  }

  #spend(amount: number): boolean {
    if (this.exhausted) return false;
    this.#left -= amount;
    this.#draft.inquiry.effort.spend(amount);
    return !this.exhausted;
  }
}

function fits({ host, picks }: Member, { needs, fleet }: Inquiry): boolean {
  return verify(proposalOf(0, host, picks), needs, fleet) === undefined;
}

/** How many more members the domains of these ways allow. */
function spareIn(ways: readonly Way[], limit: Quota): number {
  const domains = new Map(ways.flatMap(({ host }) => limit.stocksOf(host)));
  return [...domains.values()].reduce((spare, left) => spare + left, 0);
}
