import type { Verdict } from '@berth/contracts';
import type { Host, Pick } from '@berth/fleet';
import { turf } from '../costs/turf.ts';
import { type Inquiry, offerOf, personalise, picksOf } from '../offers.ts';
import { fitsWhenEmpty } from './explain.ts';
import { describeShortfall, shortfallOf } from './shortfall.ts';
import { suppliers } from './suppliers.ts';

/** What one host would cost, term by term, or all that speaks against it. */
export function verdictOn(host: Host, inquiry: Inquiry): Verdict {
  const listed = offerOf(host, inquiry);
  const offer = listed && personalise(listed, inquiry);
  const picks = offer && picksOf(offer, inquiry);
  if (!picks) return { host: host.name, fits: false, costs: [], objections: objectionsTo(host, inquiry) };
  const terms = termsOf(host, picks, inquiry);
  const cost = terms.reduce((sum, { weight, value }) => sum + weight * value, 0);
  const costs = terms.map((term) => ({ ...term, share: cost === 0 ? 0 : (term.weight * term.value) / cost }));
  return { host: host.name, fits: true, cost, costs, objections: [] };
}

export function bottleneckOn(host: Host, inquiry: Inquiry): string | undefined {
  const { needs, fleet } = inquiry;
  const broken = fleet.constraints.filter((rule) => !rule.admits(host, needs, fleet));
  if (broken.some(({ kind }) => kind === 'match') || !fitsWhenEmpty(host, inquiry)) return undefined;
  if (broken[0]) return broken[0].name;
  const shares = shortfallOf(host, needs).gaps.map(({ resourceClass, missing }) => ({
    resourceClass,
    share: missing / (needs.totals.get(resourceClass) ?? 1),
  }));
  return shares.sort((a, b) => b.share - a.share)[0]?.resourceClass ?? 'arrangement';
}

function termsOf(
  host: Host,
  picks: readonly Pick[],
  { needs, fleet, rulebook, snapshot }: Inquiry,
): Array<{ name: string; weight: number; value: number }> {
  const inTree = picks.filter(({ provider }) => provider.root === host.root);
  const inPools = picks.filter(({ provider }) => provider.root !== host.root);
  // Turf only keeps schedulers apart, and is no reason that an operator could act on.
  const costs = [...rulebook.shaped.costs, ...rulebook.unshaped.costs].filter(({ cost }) => cost !== turf);
  return costs.map(({ cost, weight }) => {
    const ofPicks = (some: readonly Pick[]): number => cost.ofPicks?.(some, needs, fleet, snapshot) ?? 0;
    const value = (cost.ofHost?.(host, needs, fleet) ?? 0) + ofPicks(inTree) + ofPicks(inPools);
    return { name: cost.name, weight, value };
  });
}

function objectionsTo(host: Host, { needs, fleet }: Inquiry): Verdict['objections'] {
  const broken = fleet.constraints.filter((rule) => !rule.admits(host, needs, fleet));
  const isSupplied = suppliers.admits(host, needs, fleet);
  // A host that is closed, or lacks a class, supplies nothing either. That needs no second mention.
  if (!isSupplied && broken.every(({ kind }) => kind === 'room')) broken.unshift(suppliers);
  const objections = broken.map((rule) => ({
    rule: rule.name,
    message: `it needs a host that ${rule.words(needs, [host], fleet, 1)}`,
  }));
  const shortfall = shortfallOf(host, needs);
  if (isSupplied && (shortfall.gaps.length > 0 || broken.length === 0))
    objections.push({ rule: 'capacity', message: `${host.name} ${describeShortfall(shortfall, needs)}` });
  return objections;
}
