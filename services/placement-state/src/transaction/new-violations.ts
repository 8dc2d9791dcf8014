// Warnings about what a change to the providers does to the instances that are already placed.
import { formatCount, type ResultBody } from '@berth/api';
import type { Steps } from '@berth/base';
import {
  byUrgency,
  definitionOfInstance,
  domainOf,
  type Fleet,
  hasSameDomains,
  isInUse,
  isOverCapacity,
  membershipsOf,
  type Provider,
  type SharedRule,
  type Tree,
} from '@berth/state';

const MAX_WARNINGS = 10;

interface ExceededLimit {
  readonly key: string;
  readonly excess: number;
  readonly describe: () => string;
}

/**
 * Run this before a change to the trees, and what it returns afterwards. That gives a warning for each limit that is
 * newly exceeded, and for each group rule that is newly or further broken.
 */
export function* watchForViolations(trees: Iterable<Tree | undefined>, fleet: Fleet): Steps<Steps<string[]>> {
  const before = new Set<Tree>();
  const exceededBefore = new Set<string>();
  for (const tree of trees) {
    yield;
    if (!tree || !isInUse(tree)) continue;
    before.add(tree);
    for (const { key } of exceededLimitsOf(tree)) exceededBefore.add(key);
  }
  return newViolations(before, exceededBefore, fleet);
}

export function withWarnings(result: ResultBody, warnings: readonly string[]): ResultBody {
  return warnings.length === 0 ? result : { ...result, warnings: [...(result.warnings ?? []), ...warnings] };
}

function* newViolations(before: Set<Tree>, exceededBefore: Set<string>, fleet: Fleet): Steps<string[]> {
  yield* fleet.refreshInSteps();
  const exceeded: ExceededLimit[] = [];
  const moved = new Map<Provider, Tree>();
  for (const earlier of before) {
    yield;
    const { tree } = earlier.root;
    if (!tree || tree === earlier) continue;
    exceeded.push(...exceededLimitsOf(tree).filter(({ key }) => !exceededBefore.has(key)));
    if (!tree.report.shared && !hasSameDomains(earlier, tree)) moved.set(tree.root, earlier);
  }
  const broken = yield* worsenedGroups(moved, fleet);
  const shown = [...broken, ...exceeded.slice(0, MAX_WARNINGS).map(({ describe }) => describe())].slice(
    0,
    MAX_WARNINGS,
  );
  const omitted = broken.length + exceeded.length - shown.length;
  return omitted > 0 ? [...shown, `it also violates ${formatCount(omitted, 'other rule')}`] : shown;
}

export function exceededLimitsOf(tree: Tree): ExceededLimit[] {
  if (!isOverCapacity(tree)) return [];
  const { name, root, providers, maxInstances = Number.POSITIVE_INFINITY } = tree;
  const exceeded: ExceededLimit[] = [];
  for (const provider of providers) {
    for (const [resourceClass, used] of provider.counted) {
      const capacity = provider.supplies.get(resourceClass)?.capacity ?? 0;
      const describe = (): string =>
        `${provider.name} is now over capacity: it has ${capacity} ${resourceClass}, and ${used} in use`;
      if (used > capacity)
        exceeded.push({ key: `${provider.name}\n${resourceClass}`, excess: used - capacity, describe });
    }
  }
  const describe = (): string =>
    `${name} is now over capacity: it has ${formatCount(root.occupants, 'instance')}, and a limit of ${maxInstances}`;
  return root.occupants > maxInstances
    ? [...exceeded, { key: name, excess: root.occupants - maxInstances, describe }]
    : exceeded;
}

/** `moved` has the earlier tree of each host whose domains have changed. */
function* worsenedGroups(moved: ReadonlyMap<Provider, Tree>, fleet: Fleet): Steps<string[]> {
  const rules = new Map<string, SharedRule>();
  for (const [root, earlier] of moved) {
    yield;
    for (const instance of root.instances) {
      for (const rule of membershipsOf(definitionOfInstance(instance, fleet)))
        if (domainOf(earlier, rule.level) !== domainOf(root.tree as Tree, rule.level)) rules.set(rule.group, rule);
    }
  }
  const warnings: string[] = [];
  for (const rule of [...rules.values()].sort(byUrgency)) {
    yield;
    const now = fleet.groups.tally(rule);
    const earlier = fleet.groups.tally(rule, (host) => moved.get(host) ?? host.tree);
    if (now.misplaced > earlier.misplaced) warnings.push(`a group rule is now broken: ${now.describe()}`);
  }
  return warnings;
}
