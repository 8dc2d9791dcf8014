// Warnings about what a change to the providers does to the instances that are already placed.
import { isDeepStrictEqual } from 'node:util';
import { formatCount, type ResultBody } from '@berth/api';
import {
  byUrgency,
  definitionOfInstance,
  domainOf,
  type Fleet,
  type Host,
  isInUse,
  isOverCapacity,
  membershipsOf,
  type Provider,
  type SharedRule,
  type Tree,
} from '@berth/state';

const MAX_WARNINGS = 10;

/**
 * Call this before a change to the trees of these providers, and its result afterwards. That returns a warning for each
 * limit that is newly exceeded, and for each group rule that is newly or further broken.
 */
export function watchForViolations(providers: Iterable<string>, fleet: Fleet): () => string[] {
  const before = new Map<Provider, Tree>();
  for (const name of providers) {
    const tree = fleet.provider(name)?.tree;
    if (tree && isInUse(tree)) before.set(tree.root, tree);
  }
  const exceededBefore = new Set([...before.values()].flatMap(exceededLimitsOf).map(({ key }) => key));
  return () => {
    if (before.size === 0) return [];
    fleet.refresh();
    const changed = [...before].flatMap(([{ tree }, earlier]) => (tree && tree !== earlier ? tree : []));
    const exceeded = changed.flatMap(exceededLimitsOf).filter(({ key }) => !exceededBefore.has(key));
    const found = [...worsenedGroups(changed, before, fleet), ...exceeded.map(({ message }) => message)];
    const omitted = found.splice(MAX_WARNINGS).length;
    return omitted > 0 ? [...found, `it also violates ${formatCount(omitted, 'other rule')}`] : found;
  };
}

export function withWarnings(result: ResultBody, warnings: readonly string[]): ResultBody {
  return warnings.length === 0 ? result : { ...result, warnings: [...(result.warnings ?? []), ...warnings] };
}

function exceededLimitsOf(tree: Tree): Array<{ key: string; message: string }> {
  if (!isOverCapacity(tree)) return [];
  const { name, root, providers, maxInstances = Number.POSITIVE_INFINITY } = tree;
  const exceeded = providers.flatMap((provider) =>
    [...provider.counted].flatMap(([resourceClass, used]) => {
      const capacity = provider.supplies.get(resourceClass)?.capacity ?? 0;
      const message = `${provider.name} is now over capacity: it has ${capacity} ${resourceClass}, and ${used} in use`;
      return used > capacity ? { key: `${provider.name}\n${resourceClass}`, message } : [];
    }),
  );
  if (root.occupants <= maxInstances) return exceeded;
  const message = `${name} is now over capacity: it has ${formatCount(root.occupants, 'instance')}, and a limit of ${maxInstances}`;
  return [...exceeded, { key: name, message }];
}

function worsenedGroups(changed: readonly Tree[], before: ReadonlyMap<Provider, Tree>, fleet: Fleet): string[] {
  const rules = new Map<string, SharedRule>();
  for (const host of changed) {
    const earlier = before.get(host.root) as Host;
    if (host.report.shared || isDeepStrictEqual(earlier.domains, host.domains)) continue;
    for (const instance of host.root.instances) {
      for (const rule of membershipsOf(definitionOfInstance(instance, fleet)))
        if (domainOf(earlier, rule.level) !== domainOf(host, rule.level)) rules.set(rule.group, rule);
    }
  }
  return [...rules.values()].sort(byUrgency).flatMap((rule) => {
    const now = fleet.groups.tally(rule);
    const earlier = fleet.groups.tally(rule, (host) => before.get(host) ?? host.tree);
    return now.misplaced > earlier.misplaced ? `a group rule is now broken: ${now.describe()}` : [];
  });
}
