import { DEFAULT_POLICY, type Definition } from '@berth/contracts';
import { type Way, waysNow } from './brute-force.ts';
import { type Cell, type Node, sum } from './cell.ts';
import { excessOf, has } from './host-rules.ts';
import { capacityOf } from './supply-rules.ts';

/** Above the error of the arithmetic, and below the least that one I/O operation or step of load costs. */
const TIE = 3e-12;

/** The hosts that have the lowest cost, in order of name. */
export function cheapestHosts(cell: Cell, definition: Definition): string[] {
  const priced = waysNow(cell, definition).map((way) => ({ way, cost: costOf(cell, way, definition) }));
  const lowest = Math.min(...priced.map(({ cost }) => cost));
  return [
    ...new Set(priced.filter(({ cost }) => cost - lowest < TIE).map(({ way }) => way.host.name)),
  ].sort();
}

function costOf(cell: Cell, way: Way, definition: Definition): number {
  const { host } = way;
  const { near = [], groups = [], tenant } = definition;
  const weights = { ...DEFAULT_POLICY.costs, ...cell.policy.costs };
  const levels = cell.policy.topologyLevels ?? ['rack', 'zone'];
  const distances = near.map((name) => distance(cell, host, name, levels) / (levels.length + 1));
  const breaches = groups
    .filter(({ soft }) => soft)
    .map((rule) => 1 - 1 / (1 + excessOf(cell, host, rule, tenant)));
  return (
    weights.strategy * strategyCost(cell, way) +
    weights.near * mean(distances) +
    weights.group * mean(breaches) +
    weights.prefer * mean(missedPreferences(way, definition)) +
    (weights.ioOps * cell.ioOps(host)) / (8 + cell.ioOps(host)) +
    weights.load * Math.min(1, cell.load(host))
  );
}

/** Expects each class to come from one tree or one pool. */
function strategyCost(cell: Cell, { draws }: Way): number {
  const classes = [...new Set(draws.flatMap(({ resources }) => Object.keys(resources)))];
  const weightOf = (name: string) => cell.policy.resourceWeights?.[name] ?? 1;
  const costs = classes.map((name) => {
    const own = draws.filter(({ resources }) => name in resources);
    const tree = own.slice(0, 1).flatMap(({ node }) => cell.treeOf(node));
    const used =
      sum(tree.map((node) => cell.used(node, name))) + sum(own.map(({ resources }) => resources[name] ?? 0));
    const share = used / Math.max(1, sum(tree.map((node) => capacityOf(cell, node, name))));
    return weightOf(name) * (cell.policy.strategy === 'pack' ? 1 - share : share);
  });
  return sum(costs) / (sum(classes.map(weightOf)) || 1);
}

/** For each preferred capability, the share of the providers in question that lack it. */
function missedPreferences({ host, draws }: Way, { capabilities, parts = [] }: Definition): number[] {
  const missed = (nodes: Node[], patterns: string[] = []) =>
    patterns.map((pattern) => mean(nodes.map((node) => (has(node.capabilities, pattern) ? 0 : 1))));
  const suppliersOf = (part: unknown) => draws.filter((draw) => draw.part === part).map(({ node }) => node);
  return [
    ...missed([host], capabilities?.prefer),
    ...parts.flatMap((part) => missed(suppliersOf(part), part.capabilities?.prefer)),
  ];
}

function distance(cell: Cell, host: Node, other: string, levels: readonly string[]): number {
  const steps = ['host', ...levels];
  const shared = steps.findIndex((level) => {
    const domain = cell.domainOf(host.name, level);
    return domain !== undefined && domain === cell.domainOf(other, level);
  });
  return shared < 0 ? steps.length : shared;
}

function mean(numbers: readonly number[]): number {
  return sum(numbers) / (numbers.length || 1);
}
