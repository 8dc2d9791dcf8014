import { DEFAULT_POLICY, type Definition } from '@berth/api';
import { feasibleOptions, type PlacementOption } from './brute-force.ts';
import { type CellModel, type ModelProvider, sum } from './cell-model.ts';
import { hasMatch, violationOf } from './host-rules.ts';
import { capacityOf } from './provider-rules.ts';

/** Larger than the floating-point error, and smaller than the cost of one I/O operation or one step of load. */
const TIE = 3e-12;

/** The hosts with the lowest cost, sorted by name. */
export function cheapestHosts(cell: CellModel, definition: Definition): string[] {
  const scored = feasibleOptions(cell, definition).map((option) => ({
    option,
    cost: costOf(cell, option, definition),
  }));
  const lowest = Math.min(...scored.map(({ cost }) => cost));
  return [...new Set(scored.filter(({ cost }) => cost - lowest < TIE).map(({ option }) => option.host.name))].sort();
}

function costOf(cell: CellModel, option: PlacementOption, definition: Definition): number {
  const { host } = option;
  const { near = [], groups = [], tenant } = definition;
  const weights = { ...DEFAULT_POLICY.costs, ...cell.policy.costs };
  const levels = cell.policy.topologyLevels ?? ['rack', 'zone'];
  const distances = near.map((name) => distance(cell, host, name, levels) / (levels.length + 1));
  const violations = groups
    .filter(({ soft }) => soft)
    .map((rule) => 1 - 1 / (1 + violationOf(cell, host, rule, tenant)));
  return (
    weights.strategy * strategyCost(cell, option) +
    weights.near * mean(distances) +
    weights.group * mean(violations) +
    weights.prefer * mean(missedPreferences(option, definition)) +
    (weights.ioOps * cell.ioOps(host)) / (8 + cell.ioOps(host)) +
    weights.load * Math.min(1, cell.load(host))
  );
}

/** Assumes that each resource class comes from one tree or one pool. */
function strategyCost(cell: CellModel, { units }: PlacementOption): number {
  const classes = [...new Set(units.flatMap(({ resources }) => Object.keys(resources)))];
  const weightOf = (name: string) => cell.policy.resourceWeights?.[name] ?? 1;
  const costs = classes.map((name) => {
    const own = units.filter(({ resources }) => name in resources);
    const tree = own.slice(0, 1).flatMap(({ node }) => cell.treeOf(node));
    const used = sum(tree.map((node) => cell.used(node, name))) + sum(own.map(({ resources }) => resources[name] ?? 0));
    const share = used / Math.max(1, sum(tree.map((node) => capacityOf(cell, node, name))));
    return weightOf(name) * (cell.policy.strategy === 'pack' ? 1 - share : share);
  });
  return sum(costs) / (sum(classes.map(weightOf)) || 1);
}

/** For each preferred capability, the fraction of the relevant providers that lack it. */
function missedPreferences({ host, units }: PlacementOption, { capabilities, parts = [] }: Definition): number[] {
  const missed = (nodes: ModelProvider[], patterns: string[] = []) =>
    patterns.map((pattern) => mean(nodes.map((node) => (hasMatch(node.capabilities, pattern) ? 0 : 1))));
  const suppliersOf = (part: unknown) => units.filter((unit) => unit.part === part).map(({ node }) => node);
  return [
    ...missed([host], capabilities?.prefer),
    ...parts.flatMap((part) => missed(suppliersOf(part), part.capabilities?.prefer)),
  ];
}

function distance(cell: CellModel, host: ModelProvider, other: string, levels: readonly string[]): number {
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
