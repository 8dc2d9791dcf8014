import type { Fleet, Host } from '@berth/fleet';
import type { Shape } from './mix.ts';
import { reachesIn } from './reach.ts';
import { Room } from './room.ts';

/** How fast a class loses its price as it gets plentiful: one that would last 9% longer is worth half as much. */
const STEEPNESS = 8;
/** Keeps a shape that has almost nowhere left to go from outweighing all the others. */
const LEAST_AVAILABILITY = 1 / 20;

/** What matters how much, for one mix on one fleet. */
export interface Valuation {
  /** The worth of one unit, by the name of its class. */
  readonly prices: ReadonlyMap<string, number>;
  /** By shape: its share of the mix, or 0 if no host could ever take it. */
  readonly shares: readonly number[];
  /** By shape: how much it matters that room is kept for it. They add up to 1. */
  readonly stakes: readonly number[];
}

/** Some hosts that are equal. */
interface Batch {
  readonly room: Room;
  hosts: number;
}

export function valuationOf(shapes: readonly Shape[], fleet: Fleet, roomOf: (host: Host) => Room): Valuation {
  const hosts = [...fleet.hosts.values()];
  const empty = batchesOf(hosts.map((host) => Room.of(host, roomOf(host).profile, true)));
  const viable = new Set<number>();
  for (const { room } of empty) for (const { order } of reachesIn(room)) viable.add(order.shape);
  // One absurd request would otherwise set every price.
  const mix = shapes.map((shape, place) => (viable.has(place) ? shape : { ...shape, share: 0 }));
  const prices = pricesOf(mix, new Set(empty.flatMap(({ room }) => room.profile.classes)), fleet);
  const shares = mix.map(({ share }) => share);
  const availabilities = availabilitiesOf(shapes.length, batchesOf(hosts.map(roomOf)), prices);
  return { prices, shares, stakes: stakesOf(mix, prices, availabilities) };
}

export function worthOf(amounts: readonly number[], prices: readonly number[]): number {
  let worth = 0;
  for (let column = 0; column < amounts.length; column++)
    worth += (amounts[column] ?? 0) * (prices[column] ?? 0);
  return worth;
}

export function worthOfNamed(
  amounts: Iterable<readonly [string, number]>,
  prices: Valuation['prices'],
): number {
  let worth = 0;
  for (const [resourceClass, amount] of amounts) worth += amount * (prices.get(resourceClass) ?? 0);
  return worth;
}

function batchesOf(rooms: readonly Room[]): Batch[] {
  const batches = new Map<string, Batch>();
  for (const room of rooms) {
    const key = room.key();
    const batch = batches.get(key) ?? { room, hosts: 0 };
    batch.hosts += 1;
    batches.set(key, batch);
  }
  return [...batches.values()];
}

/** The class that the mix would use up first is the dearest: stranding one that is left over anyway loses nothing. */
function pricesOf(mix: readonly Shape[], classes: ReadonlySet<string>, fleet: Fleet): Map<string, number> {
  const providers = [...fleet.providers()];
  const markets = [...classes].flatMap((name) => {
    const capacity = sum(providers.map(({ supplies }) => supplies.get(name)?.capacity ?? 0));
    const demand = sum(mix.map(({ needs, share }) => share * (needs.totals.get(name) ?? 0)));
    return capacity > 0 && demand > 0 ? { name, capacity, pressure: demand / capacity } : [];
  });
  const highest = Math.max(...markets.map(({ pressure }) => pressure));
  return new Map(
    markets.map(({ name, capacity, pressure }) => [
      name,
      ((fleet.policy.resourceWeights[name] ?? 1) * (pressure / highest) ** STEEPNESS) / capacity,
    ]),
  );
}

/** By shape: the share that it can use of the free capacity on the hosts that match it. */
function availabilitiesOf(shapes: number, batches: readonly Batch[], prices: Valuation['prices']): number[] {
  const free: number[] = new Array(shapes).fill(0);
  const usable: number[] = new Array(shapes).fill(0);
  for (const { room, hosts } of batches) {
    const { profile } = room;
    const byClass = profile.classes.map((name) => hosts * (prices.get(name) ?? 0));
    const worth = worthOf(room.free(), byClass);
    for (const { shape } of profile.orders) free[shape] = (free[shape] ?? 0) + worth;
    for (const { order, amounts } of reachesIn(room))
      usable[order.shape] = (usable[order.shape] ?? 0) + worthOf(amounts, byClass);
  }
  return free.map((worth, shape) => (worth > 0 ? (usable[shape] ?? 0) / worth : 0));
}

/**
 * The geometric mean of a shape's share by instances and by capacity, and the more the less room it has left. By
 * instances alone, a stream of small requests breaks into every empty host and starves the rare large one. By
 * capacity alone, the others strand what they must to keep out of its way.
 */
function stakesOf(
  mix: readonly Shape[],
  prices: Valuation['prices'],
  availabilities: readonly number[],
): number[] {
  const stakes = mix.map(
    ({ needs, share }, shape) =>
      (share * Math.sqrt(worthOfNamed(needs.totals, prices))) /
      ((availabilities[shape] ?? 0) + LEAST_AVAILABILITY),
  );
  const total = sum(stakes);
  return stakes.map((stake) => (total > 0 ? stake / total : 0));
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
