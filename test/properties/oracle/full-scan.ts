import { DEFAULT_POLICY, type Definition, type GroupRule } from '@berth/api';
import { feasibleOptions, type PlacementOption } from './brute-force.ts';
import { type CellModel, type ModelProvider, type Occupant, sum } from './cell-model.ts';
import { hasMatch, violationOf } from './host-rules.ts';
import { furtherNodesUsed } from './numa-rules.ts';
import { type AssignedUnit, capacityOf } from './provider-rules.ts';

/** Larger than the floating-point error, and smaller than the cost of one I/O operation or one step of load. */
const TIE = 3e-12;

/** The hosts with the lowest cost, or at most `margin` more, sorted by name. */
export function cheapestHosts(cell: CellModel, definition: Definition, margin = 0): string[] {
  const scored = feasibleOptions(cell, definition).map((option) => ({
    option,
    cost: costOf(cell, option, definition),
  }));
  const lowest = Math.min(...scored.map(({ cost }) => cost));
  const cheapest = scored.filter(({ cost }) => cost - lowest < margin + Math.max(TIE, lowest * Number.EPSILON));
  return [...new Set(cheapest.map(({ option }) => option.host.name))].sort();
}

/** Whether the host would take a soft affinity group that has members to another domain. */
export function addsDomain(cell: CellModel, host: string, { groups = [], tenant }: Definition): boolean {
  return groups.some(
    (rule) => rule.soft && rule.policy === 'affinity' && softRuleCost(cell, host, rule, tenant) === 0.5,
  );
}

function costOf(cell: CellModel, option: PlacementOption, definition: Definition): number {
  const { host } = option;
  const { near = [], groups = [], tenant } = definition;
  const weights = { ...DEFAULT_POLICY.costs, ...cell.policy.costs };
  const levels = cell.policy.topologyLevels ?? ['rack', 'zone'];
  const distances = near.map((name) => distance(cell, host, name, levels) / (levels.length + 1));
  const violations = groups.filter(({ soft }) => soft).map((rule) => softRuleCost(cell, host.name, rule, tenant));
  return (
    weights.strategy * strategyCost(cell, option) +
    weights.near * mean(distances) +
    weights.group * mean(violations) +
    weights.prefer * mean(missedPreferences(option, definition)) +
    weights.scarce * scarceCost(cell, option) +
    weights.numaNodes * furtherNodesUsed(cell, host, option.units.flatMap(providersOf)) +
    weights.flapping * Number(cell.conditionOf(host.name)?.flappingUntil !== undefined) +
    (weights.ioOps * cell.ioOps(host)) / (8 + cell.ioOps(host)) +
    weights.load * Math.min(1, cell.load(host))
  );
}

function providersOf({ node, shares }: AssignedUnit): string[] {
  return shares?.flatMap(providersOf) ?? [node.name];
}

function softRuleCost(cell: CellModel, name: string, rule: GroupRule, tenant: string | undefined): number {
  const violation = violationOf(cell, cell.node(name) as ModelProvider, rule, tenant);
  if (violation === Infinity) return rule.policy === 'affinity' ? 1 : 1000;
  const isNeighbour = ({ definition, host }: Occupant): boolean =>
    definition.tenant === tenant &&
    (definition.groups ?? []).some((group) => group.name === rule.name) &&
    cell.domainOf(host, rule.level ?? 'host') === cell.domainOf(name, rule.level ?? 'host');
  if (violation === 0 || (rule.policy === 'affinity' && cell.occupants.some(isNeighbour))) return 0;
  return 1 / 2 + (violation - 1) / 4;
}

/** `GPU` is the only class in the hosts of the random fleets that can be scarce. */
function scarceCost(cell: CellModel, { host, units }: PlacementOption): number {
  const gpusOf = (root: ModelProvider): number => sum(cell.treeOf(root).map((node) => capacityOf(cell, node, 'GPU')));
  const isScarce = cell.hosts.some((other) => !other.root.baremetal && gpusOf(other) === 0);
  if (!isScarce || gpusOf(host) === 0 || units.some(({ resources }) => 'GPU' in resources)) return 0;
  if (sum(cell.treeOf(host).map((node) => cell.used(node, 'GPU'))) >= gpusOf(host)) return 1 / 4;
  return cell.occupants.some((occupant) => occupant.host === host.name) ? 2 / 5 : 1 / 2;
}

/** Assumes that each resource class comes from one tree or one pool. */
function strategyCost(cell: CellModel, { units }: PlacementOption): number {
  const classes = [...new Set(units.flatMap(({ resources }) => Object.keys(resources)))];
  const weightOf = (name: string) => cell.policy.resourceWeights?.[name] ?? 1;
  const costs = classes.map((name) => {
    const own = units.filter(({ resources }) => name in resources);
    const tree = own.slice(0, 1).flatMap(({ node }) => cell.treeOf(node));
    const used = sum(tree.map((node) => cell.used(node, name))) + sum(own.map(({ resources }) => resources[name] ?? 0));
    const utilization = used / Math.max(1, sum(tree.map((node) => capacityOf(cell, node, name))));
    const share = utilization <= 1 ? utilization : 2 - 1 / utilization;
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
