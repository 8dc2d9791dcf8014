import { listed, type NearMiss } from '@berth/contracts';
import {
  type Demand,
  drawLimit,
  type Host,
  heldAhead,
  type Needs,
  type Pick,
  type Provider,
  roomIn,
} from '@berth/fleet';
import { amountOf } from '../demands.ts';
import { describeProvider, suppliersOf } from './suppliers.ts';

/** What one provider lacks of one class for one demand. */
interface Gap {
  readonly demand: Demand;
  readonly provider: Provider;
  readonly resourceClass: string;
  readonly missing: number;
  /** It has the room, but gives no single instance that much. */
  readonly overUnit: boolean;
}

export interface Shortfall {
  readonly host: Host;
  /** None when there is room for each demand, but not in the arrangement asked for. */
  readonly gaps: readonly Gap[];
  /** The sum of the gaps, each as a share of what the instance needs of its class. */
  readonly size: number;
}

/** Gives each unit in turn to the provider that lacks least for it, and notes what is lacking. */
export function shortfallOf(host: Host, needs: Needs): Shortfall {
  const drawn: Pick[] = [];
  const gaps: Gap[] = [];
  for (const demand of needs.demands) {
    const choices = suppliersOf(host, demand).map((provider) => {
      const lacking = gapsIn(provider, demand, drawn, needs);
      return { provider, lacking, size: sizeOf(lacking, needs) };
    });
    for (const { provider, lacking } of choices.sort((a, b) => a.size - b.size).slice(0, demand.count)) {
      drawn.push({ provider, demand });
      gaps.push(...lacking);
    }
  }
  return { host, gaps, size: sizeOf(gaps, needs) };
}

function sizeOf(gaps: readonly Gap[], { totals }: Needs): number {
  return gaps.reduce((size, gap) => size + gap.missing / (totals.get(gap.resourceClass) ?? 1), 0);
}

/** Plain loops, since a refusal runs this for every provider in the fleet. */
function gapsIn(provider: Provider, demand: Demand, drawn: readonly Pick[], needs: Needs): Gap[] {
  const gaps: Gap[] = [];
  for (const [resourceClass, amount] of demand.amounts) {
    let before = 0;
    for (const pick of drawn) if (pick.provider === provider) before += amountOf(pick.demand, resourceClass);
    const beyondRoom = beyond(roomIn(provider, resourceClass, needs), before, amount);
    const overUnit = beyondRoom <= 0;
    const missing = overUnit ? beyond(drawLimit(provider, resourceClass), before, amount) : beyondRoom;
    if (missing > 0) gaps.push({ demand, provider, resourceClass, overUnit, missing });
  }
  return gaps;
}

function beyond(limit: number, before: number, amount: number): number {
  return before > Math.max(limit, 0) ? amount : before + amount - limit;
}

/** Whether more capacity is all that the host needs. */
export function lacksOnlyCapacity({ gaps }: Shortfall): boolean {
  return gaps.length > 0 && !gaps.some(({ overUnit }) => overUnit);
}

export function nearMissOf({ host, gaps }: Shortfall): NearMiss {
  const short: Record<string, number> = {};
  for (const { resourceClass, missing } of gaps) short[resourceClass] = (short[resourceClass] ?? 0) + missing;
  const part = gaps.find(({ demand }) => demand.part !== undefined)?.demand.part;
  const pool = gaps.find(({ provider }) => provider.report?.shared)?.provider.name;
  return { host: host.name, short, ...(part && { part }), ...(pool && { pool }) };
}

/** "lacks 1024 MEMORY_MB", or whatever else keeps the host from taking the instance. */
export function describeShortfall({ host, gaps }: Shortfall, { definition, rank }: Needs): string {
  const overUnit = gaps.find((gap) => gap.overUnit);
  if (overUnit) {
    const { provider, resourceClass } = overUnit;
    return `gives one instance at most ${drawLimit(provider, resourceClass)} ${resourceClass}${placeOf(overUnit, host)} (maxUnit)`;
  }
  if (gaps.length > 0) {
    const lacks = listed(gaps.map((gap) => `${gap.missing} ${gap.resourceClass}${placeOf(gap, host)}`));
    const isHeld = gaps.some(({ provider, resourceClass }) => heldAhead(provider, rank, resourceClass) > 0);
    return `lacks ${lacks}${isHeld ? ', as room there is held for requests that are waiting' : ''}`;
  }
  const arrangements = [
    ...(definition.isolate ? ['with each on a provider of its own (isolate)'] : []),
    ...(definition.sameSubtree ?? []).map((parts) => `with ${listed(parts)} in one subtree (sameSubtree)`),
  ];
  return `has room for each part, but not ${listed(arrangements) || 'for all of them together'}`;
}

function placeOf({ demand, provider }: Gap, host: Host): string {
  const where = provider === host.root ? '' : ` in ${describeProvider(provider)}`;
  return demand.part === undefined ? where : `${where} for part ${demand.part}`;
}
