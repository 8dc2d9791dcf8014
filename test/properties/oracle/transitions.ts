import { isDeepStrictEqual } from 'node:util';
import type { InstanceEntity, Place, Result } from '@berth/contracts';
import { mostThatFit, settle, waysNow } from './brute-force.ts';
import type { Cell } from './cell.ts';
import {
  evictableBelow,
  hasRoomFor,
  isAhead,
  lastTurn,
  priorityIn,
  seenFrom,
  shunning,
  turnOf,
} from './line.ts';
import { capacityOf } from './supply-rules.ts';

/** One commit, of one decision. */
export interface Transition {
  readonly before: Cell;
  readonly after: Cell;
  readonly results: readonly Result[];
}

export const nameOf = ({ workload, instance }: InstanceEntity): string => `${workload}/${instance}`;

/** `isInformed`: nothing else was under way, so the scheduler knew the state on which its decision was judged. */
export function* faultsIn(transition: Transition, isInformed: boolean): Generator<string> {
  yield* overloads(transition);
  yield* brokenGroups(transition.after);
  yield* wrongAdmissions(transition, isInformed);
  if (isInformed) yield* jumpedTurns(transition);
  yield* wrongSheddings(transition);
  yield* wrongNews(transition);
}

function* overloads({ before, after }: Transition): Generator<string> {
  const { limitCapacity = true, maxInstancesPerHost = Infinity, maxIoOpsPerHost = Infinity } = after.policy;
  for (const node of after.nodes) {
    for (const kind of limitCapacity ? Object.keys(node.stocks) : []) {
      const used = after.used(node, kind);
      if (used > before.used(node, kind) && used > capacityOf(after, node, kind))
        yield `${node.name} was overloaded with ${used} ${kind}`;
    }
    const count = ({ residents }: Cell) => residents.filter(({ host }) => host === node.name).length;
    if (count(after) <= count(before)) continue;
    if (count(after) > maxInstancesPerHost) yield `${node.name} was taken past the instance limit`;
    if (after.ioOps(node) > maxIoOpsPerHost) yield `${node.name} was taken past the I/O limit`;
    if (!node.open) yield `${node.name} took an instance while it was closed`;
  }
}

/** Whichever way each move ends. Hosts keep their topology in these histories. */
function* brokenGroups(cell: Cell): Generator<string> {
  const members = cell.all('instance').flatMap((instance) =>
    (cell.definitionOf(instance).groups ?? []).map((rule) => {
      const ends = [instance.host, instance.move?.host ?? instance.host];
      return { rule, domains: ends.map((host) => cell.domainOf(host, rule.level ?? 'host')) };
    }),
  );
  for (const { rule, domains } of members) {
    const group = members.filter((other) => other.rule.name === rule.name);
    for (const domain of domains) {
      const beside = group.filter((other) => other.domains.includes(domain));
      const holds = {
        affinity: beside.length === group.length,
        'anti-affinity': beside.length <= (rule.max ?? 1),
        partition: beside.every((other) => other.rule.partition === rule.partition),
      };
      if (!holds[rule.policy]) yield `group ${rule.name} is broken in ${domain}`;
    }
  }
}

function evictedAs(code: string, { before, results }: Transition): InstanceEntity[] {
  const notices = results.filter(({ status, reason }) => status === 'evicted' && reason?.code === code);
  return before
    .all('instance')
    .filter(({ workload, instance }) =>
      notices.some((notice) => notice.workload === workload && notice.instances?.includes(instance)),
    );
}

function* wrongAdmissions(transition: Transition, isInformed: boolean): Generator<string> {
  const { before, after, results } = transition;
  const victims = evictedAs('preempted', transition);
  const { workload, evicts = [] } = results.find((result) => result.evicts) ?? {};
  if (!isDeepStrictEqual(evicts.map(({ claim }) => claim).sort(), victims.map(({ claim }) => claim).sort()))
    yield 'the result does not list the instances that were evicted';
  if (workload === undefined) return;

  const isOwn = (entity: { workload: string }) => entity.workload === workload;
  const landed = after
    .all('instance')
    .filter((each) => isOwn(each) && !before.all('instance').some(({ claim }) => claim === each.claim));
  const held = after.all('wait').find((wait) => isOwn(wait) && !before.all('wait').includes(wait));
  const places: readonly Place[] = landed.length > 0 ? landed : (held?.reservation?.places ?? []);
  const first = landed[0]?.instance ?? held?.instances[0];
  const wait = before.all('wait').find((each) => isOwn(each) && each.instances[0] === first);
  const definition = shunning(after.definitionOf({ workload }), wait?.failedOn);
  const without = (gone: readonly InstanceEntity[]) =>
    seenFrom(before, wait ? turnOf(before, wait) : lastTurn(definition), gone);
  const fitsAnywhere = (cell: Cell) => mostThatFit(cell, definition, places.length) === places.length;
  const fitsAsPlaced = (cell: Cell) =>
    places.every(({ host, allocations }) => {
      const way = waysNow(cell, definition).find(
        (each) => each.host.name === host && isDeepStrictEqual(each.allocations, allocations),
      );
      if (way) settle(cell, way, definition);
      return way !== undefined;
    });

  const below = (priority: number) => evictableBelow(before, priority).filter((each) => !isOwn(each));

  if (!fitsAsPlaced(without(victims))) yield `${workload} does not fit where it was put`;
  for (const victim of victims) {
    if (!below(priorityIn(definition)).includes(victim))
      yield `${nameOf(victim)} was evicted for ${workload}, which has no right to its room`;
    if ((isInformed ? fitsAnywhere : fitsAsPlaced)(without(victims.filter((other) => other !== victim))))
      yield `${nameOf(victim)} could have been spared by ${workload}`;
  }
  const highest = Math.max(...victims.map((victim) => priorityIn(before.definitionOf(victim))));
  if (isInformed && fitsAnywhere(without(below(highest))))
    yield `${workload} could have done with victims below priority ${highest}`;
}

function* jumpedTurns({ before, after }: Transition): Generator<string> {
  const waits = before.all('wait');
  const landed = waits.filter(({ workload, instances }) =>
    after.all('instance').some((each) => each.workload === workload && each.instance === instances[0]),
  );
  for (const wait of landed) {
    const ahead = waits.filter((other) => isAhead(turnOf(before, other), turnOf(before, wait)));
    for (const other of ahead)
      if (hasRoomFor(before, other) && !hasRoomFor(after, other))
        yield `${wait.workload} took the room of ${other.workload}, which was ahead of it`;
  }
}

/** Whether the host holds more than it has, or more instances than it may. */
export function isOverfull(cell: Cell, host: string): boolean {
  const { limitCapacity = true, maxInstancesPerHost = Infinity } = cell.policy;
  const residents = cell.residents.filter((resident) => resident.host === host);
  const isOverdrawn = (name: string, kind: string) => {
    const node = cell.node(name);
    return !node || (!node.root.shared && cell.used(node, kind) > capacityOf(cell, node, kind));
  };
  const draws = residents.flatMap(({ allocations }) => Object.entries(allocations));
  return (
    residents.length > maxInstancesPerHost ||
    (limitCapacity &&
      draws.some(([name, amounts]) => Object.keys(amounts).some((kind) => isOverdrawn(name, kind))))
  );
}

function* wrongSheddings(transition: Transition): Generator<string> {
  const { before } = transition;
  for (const victim of evictedAs('over-capacity', transition)) {
    const { host } = victim;
    const definition = before.definitionOf(victim);
    const leaving = before.all('instance').filter((other) => other.host === host && other.move);
    const lower = before.all('instance').filter((other) => {
      const terms = before.definitionOf(other);
      return terms.preemptible !== false && priorityIn(terms) < priorityIn(definition);
    });
    if (definition.preemptible === false) yield `${nameOf(victim)} was shed, and is not preemptible`;
    if (!isOverfull(before.without([...leaving, ...lower]), host))
      yield `${nameOf(victim)} was shed, although it is enough that lower priorities leave ${host}`;
  }
}

function* wrongNews({ before, after, results }: Transition): Generator<string> {
  for (const { status, reason, provider } of results) {
    if (status === 'invalid') yield `a message was found invalid: ${reason?.message}`;
    const isUser = ({ host, allocations }: Place) => host === provider || String(provider) in allocations;
    if (status === 'drained' && after.residents.some(isUser)) yield `${provider} was called drained`;
  }
  const told = results.flatMap(({ placements = [], moves = [] }) => [...placements, ...moves]);
  const claimsIn = (cell: Cell) =>
    cell.all('instance').flatMap(({ claim, move }) => [claim, move?.claim ?? claim]);
  const known = [...claimsIn(before), ...told.map(({ claim }) => claim)];
  for (const claim of claimsIn(after)) if (!known.includes(claim)) yield `nobody was told of claim ${claim}`;
}
