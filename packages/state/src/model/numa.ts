// NUMA nodes are the one exception to "a class of `resources` comes from one provider": they may supply it together.
import { sumOf } from '@berth/base';
import type { Demand } from './needs.ts';
import type { Provider } from './provider.ts';
import { canSupply, isValidAmount, type Supply } from './supply.ts';

/** Beyond this many steps, the search for sets of nodes tries only the first nodes for each size. */
const MAX_STEPS = 1000;

export type ClassAmount = readonly [resourceClass: string, amount: number];

/** How much more of a class one instance may have on a node. */
export type NodeRoom = (node: Provider, resourceClass: string) => number;

export interface NodeShare {
  readonly node: Provider;
  readonly resourceClass: string;
  readonly amount: number;
}

/** The NUMA nodes that these providers are, or lie under. */
export function numaNodesOf(providers: Iterable<Provider | undefined>): Set<Provider> {
  const nodes = new Set<Provider>();
  for (const provider of providers) if (provider?.numaNode) nodes.add(provider.numaNode);
  return nodes;
}

/** Whether the provider may supply a share of the demand. */
export function canShare(provider: Provider, demand: Demand): boolean {
  return provider.numaNode === provider && demand.part === undefined && canSupply(provider, demand);
}

/** The largest share within `room` that the node's units allow. */
export function largestShareOn(node: Provider, [resourceClass, amount]: ClassAmount, room: number): number {
  const supply = node.supplies.get(resourceClass);
  if (!supply || room <= 0 || !isValidAmount(supply, amount)) return 0;
  const share = room - (room % unitsOf(supply).stepSize);
  return isValidAmount(supply, share) ? share : 0;
}

/** The sets of nodes that have room for the amounts in total: the smallest first, and then in the order of `nodes`. */
export function* nodeSets(
  nodes: readonly Provider[],
  amounts: readonly ClassAmount[],
  roomOn: NodeRoom,
): Generator<Provider[]> {
  const rooms = amounts.map(([resourceClass]) => nodes.map((node) => roomOn(node, resourceClass)));
  let steps = 0;
  function* extend(chosen: readonly number[], from: number, missing: number): Generator<Provider[]> {
    const mayHold = rooms.every((room, index) => {
      const largest = room.slice(from).sort((a, b) => b - a);
      const total = sumOf(chosen, (at) => room[at] ?? 0) + sumOf(largest.slice(0, missing), (each) => each);
      return total >= (amounts[index] as ClassAmount)[1];
    });
    if (!mayHold) return;
    if (missing === 0) yield chosen.map((at) => nodes[at] as Provider);
    for (let at = from; missing > 0 && at + missing <= nodes.length && (at === from || steps++ < MAX_STEPS); at++)
      yield* extend([...chosen, at], at + 1, missing - 1);
  }
  for (let size = 0; size <= nodes.length; size++) yield* extend([], 0, size);
}

/** Divides the amounts among the nodes that the instance is on for its devices, and the fewest further ones. */
export function divideAmongNodes(
  amounts: readonly ClassAmount[],
  nodes: readonly Provider[],
  withDevices: ReadonlySet<Provider>,
  roomOn: NodeRoom,
): NodeShare[] | undefined {
  const totals = new Map(amounts);
  const limitOn: NodeRoom = (node, name) => largestShareOn(node, [name, totals.get(name) ?? 0], roomOn(node, name));
  const own = nodes.filter((node) => withDevices.has(node));
  const others = nodes.filter((node) => !withDevices.has(node));
  const lacking = amounts.map(([name, amount]): ClassAmount => [name, amount - sumOf(own, (on) => limitOn(on, name))]);
  for (const further of nodeSets(others, lacking, limitOn)) {
    const shares = divide(amounts, [...own, ...further], limitOn);
    if (shares) return shares;
  }
  return undefined;
}

/** Unless one node has room for all, the scarcest class is divided evenly, and the others in its proportion. */
function divide(amounts: readonly ClassAmount[], nodes: Provider[], limitOn: NodeRoom): NodeShare[] | undefined {
  const node = nodes.find((each) => amounts.every(([name, amount]) => amount <= limitOn(each, name)));
  if (node) return amounts.map(([resourceClass, amount]) => ({ node, resourceClass, amount }));
  const scarcityOf = ([name, amount]: ClassAmount): number => amount / sumOf(nodes, (each) => limitOn(each, name));
  const shares: NodeShare[] = [];
  let weights: Map<Provider, number> | undefined;
  for (const wanted of amounts.toSorted((a, b) => scarcityOf(b) - scarcityOf(a))) {
    const weightOf = (each: Provider): number => (weights ? (weights.get(each) ?? 0) : 1);
    const among = (some: Provider[]): NodeShare[] | undefined => apportion(wanted, some, weightOf, limitOn);
    const own = among(nodes.filter(weightOf)) ?? among(nodes);
    if (!own) return undefined;
    weights ??= new Map(own.map((share) => [share.node, share.amount]));
    shares.push(...own);
  }
  return shares;
}

/** Gives each node a valid amount that is as near to its weight as the limits allow. */
function apportion(
  [resourceClass, total]: ClassAmount,
  nodes: readonly Provider[],
  weightOf: (node: Provider) => number,
  limitOn: NodeRoom,
): NodeShare[] | undefined {
  const usable = nodes.filter((node) => limitOn(node, resourceClass) > 0);
  const unitsOn = (node: Provider): Units => unitsOf(node.supplies.get(resourceClass) as Supply);
  // From here on, amounts are counted in steps that are valid on every node.
  const step = usable.reduce((multiple, node) => leastCommonMultiple(multiple, unitsOn(node).stepSize), 1);
  const ranges = usable.map((node) => ({
    node,
    weight: weightOf(node),
    min: Math.max(1, Math.ceil(unitsOn(node).minUnit / step)),
    max: Math.floor(Math.min(total, limitOn(node, resourceClass)) / step),
  }));
  let left = total / step;
  const open: typeof ranges = [];
  const openSum = (field: 'weight' | 'min' | 'max'): number => sumOf(open, (range) => range[field]);
  for (const range of ranges.sort((a, b) => b.max - a.max))
    if (range.min <= Math.min(range.max, left - openSum('min'))) open.push(range);
  if (openSum('max') < left) return undefined;
  // The nodes that reach their limits first are served first, so that the others share what those can't take.
  open.sort((a, b) => a.max * b.weight - b.max * a.weight);
  const shares: NodeShare[] = [];
  for (let range = open.shift(); range; range = open.shift()) {
    const { node, weight, min, max } = range;
    const fair = Math.round((left * weight) / (weight + openSum('weight') || 1));
    const steps = Math.min(Math.max(fair, min, left - openSum('max')), max, left - openSum('min'));
    shares.push({ node, resourceClass, amount: steps * step });
    left -= steps;
  }
  return shares;
}

type Units = Pick<Supply, 'minUnit' | 'stepSize'>;

function unitsOf(supply: Supply): Units {
  return supply.enforced ? supply : { minUnit: 1, stepSize: 1 };
}

function leastCommonMultiple(a: number, b: number): number {
  let [divisor, rest] = [a, b];
  while (rest > 0) [divisor, rest] = [rest, divisor % rest];
  return (a / divisor) * b;
}
