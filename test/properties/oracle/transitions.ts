import { isDeepStrictEqual } from 'node:util';
import type { Result } from '@berth/api';
import type { InstanceEntity, Place, WaitEntity } from '@berth/state';
import { addInstance, feasibleOptions, maxThatFit } from './brute-force.ts';
import { type CellModel, type ModelProvider, sum } from './cell-model.ts';
import { capacityOf, countedOn } from './provider-rules.ts';
import {
  canPlace,
  evictableBelow,
  isAhead,
  keptSharesOf,
  lastRank,
  priorityIn,
  rankOf,
  remainingNeedsOf,
  seenFrom,
} from './queue.ts';

/** One commit, which holds one decision. */
export interface Transition {
  readonly before: CellModel;
  readonly after: CellModel;
  readonly results: readonly Result[];
}

export const nameOf = ({ workload, instance }: InstanceEntity): string => `${workload}/${instance}`;

/** `sawCurrentState` means that nothing else was in flight, so the scheduler decided on the `before` state. */
export function* violationsIn(transition: Transition, sawCurrentState: boolean): Generator<string> {
  yield* overloads(transition);
  yield* violatedGroups(transition.after);
  yield* lostShares(transition);
  yield* movesOffSilentHosts(transition);
  yield* wrongAdmissions(transition, sawCurrentState);
  if (sawCurrentState) yield* queueJumps(transition);
  yield* wrongOverCapacityEvictions(transition);
  yield* wrongNotifications(transition);
}

function* overloads({ before, after }: Transition): Generator<string> {
  const { limitCapacity = true, maxInstancesPerHost = Infinity, maxIoOpsPerHost = Infinity } = after.policy;
  for (const node of after.nodes) {
    for (const resourceClass of limitCapacity ? Object.keys(node.inventory) : []) {
      const used = after.used(node, resourceClass);
      if (used > before.used(node, resourceClass) && used > capacityOf(after, node, resourceClass))
        yield `${node.name} was overloaded with ${used} ${resourceClass}`;
      const overTree = (amountOn: (each: ModelProvider) => number) => sum(after.treeOf(node).map(amountOn));
      const total = overTree((each) => after.used(each, resourceClass));
      const hasGrown = total > overTree((each) => before.used(each, resourceClass));
      const hasHandover = after
        .all('instance')
        .some(({ host, move }) => host === node.root.provider && move?.host === host);
      if (hasGrown && !hasHandover && total > overTree((each) => capacityOf(after, each, resourceClass)))
        yield `the tree of ${node.name} was overloaded with ${total} ${resourceClass}`;
    }
    const count = ({ occupants }: CellModel) => occupants.filter(({ host }) => host === node.name).length;
    if (count(after) <= count(before)) continue;
    if (count(after) > maxInstancesPerHost) yield `${node.name} was taken past the instance limit`;
    if (after.ioOps(node) > maxIoOpsPerHost) yield `${node.name} was taken past the I/O limit`;
    if (!node.isAvailable) yield `${node.name} took an instance while it was unavailable`;
  }
}

/**
 * Group rules must hold whether each move succeeds or fails. Only an affinity group may be on its way to another
 * domain, or have members that must still follow. Hosts keep their topology in these histories.
 */
function* violatedGroups(cell: CellModel): Generator<string> {
  const members = cell.all('instance').flatMap((instance) =>
    (cell.definitionOf(instance).groups ?? []).flatMap((rule) => {
      const destination = instance.move?.host ?? instance.host;
      const ends = rule.policy === 'affinity' ? [destination] : [instance.host, destination];
      if (rule.policy === 'affinity' && instance.leftBehind) return [];
      return { rule, domains: ends.map((host) => cell.domainOf(host, rule.level ?? 'host')) };
    }),
  );
  for (const { rule, domains } of members) {
    const group = members.filter((other) => other.rule.name === rule.name);
    for (const domain of domains) {
      const inDomain = group.filter((other) => other.domains.includes(domain));
      const holds = {
        affinity: inDomain.length === group.length,
        'anti-affinity': inDomain.length <= (rule.max ?? 1),
        partition: inDomain.every((other) => other.rule.partition === rule.partition),
      };
      if (!holds[rule.policy]) yield `group ${rule.name} is broken in ${domain}`;
    }
  }
}

/**
 * A share leaves its pool only with the instance, for a resize or an eviction, or if that pool is drained or fenced.
 */
function* lostShares(transition: Transition): Generator<string> {
  const { before, after } = transition;
  const preempted = evictedAs('preempted', transition);
  const all = (cell: CellModel) => [...cell.all('instance'), ...cell.all('wait').filter(({ whole }) => !whole)];
  const keyOf = (each: InstanceEntity | WaitEntity) =>
    `${each.workload}/${each.type === 'wait' ? each.instances : each.instance}`;
  for (const was of all(before)) {
    const now = all(after).find((each) => keyOf(each) === keyOf(was));
    const isInUse = (pool: string) => after.occupants.some(({ allocations }) => pool in allocations);
    if (
      !now ||
      (was.type === 'instance' && was.move) ||
      !isDeepStrictEqual(before.definitionOf(was).resources, after.definitionOf(was).resources)
    )
      continue;
    const kept = now.type === 'wait' ? now.shares : (now.move ?? now);
    for (const pool of Object.keys(keptSharesOf(before, was))) {
      const wasNeeded = was.type === 'instance' && preempted.includes(was) && isInUse(pool);
      if (!kept?.allocations[pool] && !wasNeeded && after.conditionOf(pool)?.status !== 'fenced')
        yield `${keyOf(was)} lost its share of ${pool}`;
    }
  }
}

function* movesOffSilentHosts({ before, after }: Transition): Generator<string> {
  for (const instance of after.all('instance')) {
    const isNew = instance.move && !before.all('instance').some(({ move }) => move?.claim === instance.move?.claim);
    if (isNew && [before, after].every((cell) => cell.conditionOf(instance.host)?.down))
      yield `${nameOf(instance)} moves off a silent host`;
  }
}

function evictedAs(code: string, { before, results }: Transition): InstanceEntity[] {
  const evictions = results.filter(({ status, reason }) => status === 'evicted' && reason?.code === code);
  return before
    .all('instance')
    .filter(({ workload, instance }) =>
      evictions.some((eviction) => eviction.workload === workload && eviction.instances?.includes(instance)),
    );
}

function* wrongAdmissions(transition: Transition, sawCurrentState: boolean): Generator<string> {
  const { before, after, results } = transition;
  const victims = evictedAs('preempted', transition);
  const { workload, evicts = [] } = results.find((result) => result.evicts) ?? {};
  const turnedBack = before
    .all('instance')
    .filter(({ move }) => evicts.some(({ claim }) => claim === move?.claim))
    .filter(({ claim }) => after.all('instance').some((each) => each.claim === claim && !each.move));
  const stopped = [...victims.map(({ claim }) => claim), ...turnedBack.map(({ move }) => move?.claim)];
  if (!isDeepStrictEqual(evicts.map(({ claim }) => claim).sort(), stopped.sort()))
    yield 'the result does not list the instances that were evicted';
  if (workload === undefined) return;

  const evictors = results
    .filter((result) => result.evicts)
    .map((result) => after.definitionOf({ workload: result.workload ?? '' }));
  for (const victim of [...victims, ...turnedBack])
    if (!evictableBelow(before, Math.max(...evictors.map(priorityIn))).includes(victim))
      yield `${nameOf(victim)} was evicted for ${workload}, which may not evict it`;
  // The rest is about one boot or restart. `overloads` covers moves, undone moves, resizes and whole groups.
  const isResize = !isDeepStrictEqual(
    (before.workloadOf({ workload }) ?? after.workloadOf({ workload }))?.definition.resources,
    after.definitionOf({ workload }).resources,
  );
  if (turnedBack.length > 0 || evictors.length > 1 || isResize || results.some(({ evicts, moves }) => evicts && moves))
    return;
  const isOwn = (entity: { workload: string }) => entity.workload === workload;
  const placed = after
    .all('instance')
    .filter((each) => isOwn(each) && !before.all('instance').some(({ claim }) => claim === each.claim));
  const reserving = after.all('wait').find((wait) => isOwn(wait) && !before.all('wait').includes(wait));
  const places: readonly Place[] = placed.length > 0 ? placed : (reserving?.reservation?.places ?? []);
  const first = placed[0]?.instance ?? reserving?.instances[0];
  const wait = before.all('wait').find((each) => isOwn(each) && each.instances[0] === first);
  const definition = wait ? remainingNeedsOf(before, wait) : after.definitionOf({ workload });
  const kept = wait ? keptSharesOf(before, wait) : {};
  // A joint plan may leave free capacity to the instances that follow.
  const wasAlone = sawCurrentState && !(wait && !wait.whole && hasOtherDisplaced(before, wait));
  const without = (gone: readonly InstanceEntity[]) =>
    seenFrom(before, wait ? rankOf(before, wait) : lastRank(definition), gone);
  const fitsAnywhere = (cell: CellModel) => maxThatFit(cell, definition, places.length) === places.length;
  const fitsAsPlaced = (cell: CellModel) =>
    places.every(({ host, allocations }) => {
      const option = feasibleOptions(cell, definition).find(
        (each) =>
          each.host.name === host && isDeepStrictEqual({ ...kept, ...each.allocations }, { ...kept, ...allocations }),
      );
      if (option) addInstance(cell, option, definition);
      return option !== undefined;
    });

  const below = (priority: number) => evictableBelow(before, priority).filter((each) => !isOwn(each));

  if (!fitsAsPlaced(without(victims))) yield `${workload} does not fit where it was put`;
  for (const victim of victims) {
    if ((wasAlone ? fitsAnywhere : fitsAsPlaced)(without(victims.filter((other) => other !== victim))))
      yield `${nameOf(victim)} was evicted needlessly for ${workload}`;
  }
  const highest = Math.max(...victims.map((victim) => priorityIn(before.definitionOf(victim))));
  if (wasAlone && fitsAnywhere(without(below(highest))))
    yield `${workload} needed only victims below priority ${highest}`;
}

function hasOtherDisplaced(cell: CellModel, wait: WaitEntity): boolean {
  const isDraining = cell.all('condition').some(({ status }) => status === 'draining');
  return (
    isDraining ||
    cell.policy.overCapacity === 'shed' ||
    cell.all('wait').some((other) => other !== wait && !other.whole)
  );
}

/** Instances that lost their hosts are planned together, by size within one priority. Groups go as one. */
function* queueJumps({ before, after }: Transition): Generator<string> {
  const waits = before.all('wait');
  const placed = waits.filter(({ workload, instances }) =>
    after.all('instance').some((each) => each.workload === workload && each.instance === instances[0]),
  );
  for (const wait of placed) {
    const isPlannedWith = (other: WaitEntity) =>
      !wait.whole && !other.whole && priorityIn(before.definitionOf(other)) === priorityIn(before.definitionOf(wait));
    const isFirst = placed.every((other) => !isAhead(rankOf(before, other), rankOf(before, wait)));
    const ahead = waits.filter(
      (other) => isFirst && !isPlannedWith(other) && isAhead(rankOf(before, other), rankOf(before, wait)),
    );
    for (const other of ahead)
      if (canPlace(before, other) && !canPlace(after, other))
        yield `${wait.workload} took the capacity of ${other.workload}, which was ahead of it`;
  }
}

/** Whether the host exceeds a resource capacity or its instance limit. */
export function isOverCapacity(cell: CellModel, host: string): boolean {
  const { limitCapacity = true, maxInstancesPerHost = Infinity } = cell.policy;
  const occupants = cell.occupants.filter((occupant) => occupant.host === host);
  const isOverAllocated = (name: string, resourceClass: string) => {
    const node = cell.node(name);
    return !node || (!node.root.shared && countedOn(cell, node, resourceClass) > capacityOf(cell, node, resourceClass));
  };
  const entries = occupants.flatMap(({ allocations }) => Object.entries(allocations));
  const successors = cell.node(host)?.root.formerProviders?.flatMap((former) => former.successors) ?? [];
  return (
    occupants.length > maxInstancesPerHost ||
    (limitCapacity &&
      entries.some(([name, amounts]) =>
        Object.keys(amounts).some((resourceClass) =>
          [name, ...successors].some((each) => isOverAllocated(each, resourceClass)),
        ),
      ))
  );
}

function* wrongOverCapacityEvictions(transition: Transition): Generator<string> {
  const { before } = transition;
  for (const victim of evictedAs('over-capacity', transition)) {
    const { host } = victim;
    const definition = before.definitionOf(victim);
    const leaving = before.all('instance').filter((other) => other.host === host && other.move);
    const lower = before.all('instance').filter((other) => {
      const otherDefinition = before.definitionOf(other);
      return otherDefinition.preemptible !== false && priorityIn(otherDefinition) < priorityIn(definition);
    });
    if (definition.preemptible === false) yield `${nameOf(victim)} was shed, and is not preemptible`;
    if (!isOverCapacity(before.without([...leaving, ...lower]), host))
      yield `${nameOf(victim)} was shed, although it is enough that lower priorities leave ${host}`;
  }
}

function* wrongNotifications({ before, after, results }: Transition): Generator<string> {
  for (const { status, reason, provider } of results) {
    if (status === 'invalid') yield `a message was found invalid: ${reason?.message}`;
    const isUser = ({ host, allocations }: Place) => host === provider || String(provider) in allocations;
    if (status === 'drained' && after.occupants.some(isUser)) yield `${provider} was reported drained while in use`;
  }
  const announced = results.flatMap(({ placements = [], moves = [] }) => [...placements, ...moves]);
  const claimsIn = (cell: CellModel) =>
    cell.all('instance').flatMap(({ claim, move }) => [claim, move?.claim ?? claim]);
  const known = [...claimsIn(before), ...announced.map(({ claim }) => claim)];
  for (const claim of claimsIn(after)) if (!known.includes(claim)) yield `no result mentions claim ${claim}`;
}
