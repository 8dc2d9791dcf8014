import { aggregateCommands, type Definition } from '@berth/api';
import { getOrInsert, groupBy } from '@berth/base';
import {
  byInstanceNumber,
  byName,
  byQueueOrder,
  type Fleet,
  type InstanceEntity,
  ioOpsOf,
  movingWith,
  type Place,
  type Provider,
  reportedLoadOf,
  type Tree,
  type WaitEntity,
  type Workload,
} from '@berth/state';
import { aggregateDocument } from './lists.ts';
import { queueOf } from './queue.ts';

const DOWN_HOST_TTL_SECONDS = 1;
const MISS_HEARTBEATS = { type: 'sim.advance', seconds: DOWN_HOST_TTL_SECONDS };
/** A derived name keeps this much of the original, so that it stays within the length limit for names. */
const MAX_NAME_PREFIX_LENGTH = 230;
/** Workloads are sorted in groups of this many arrivals, because one sort of them all would block for too long. */
const ARRIVALS_PER_SORT = 2048;

/**
 * Yields the scenario steps that recreate the cell in the simulator, without specs. It yields them in small groups,
 * which may be empty, so that its caller can pause. The order ensures that no step moves anything that the live cell
 * would leave alone: instances are adopted while every host is enabled and evictions are off, drains start after the
 * other providers are disabled, and waiting instances come last.
 */
export function* exportScenario(fleet: Fleet, now: number): Generator<object[]> {
  const trees = [...fleet.pools.values(), ...fleet.hosts.values()].sort(byName);
  yield [];
  const providers = trees.flatMap((tree) => tree.providers);
  const { overCapacity, evacuateAfterSeconds, ...policyWithoutEvictions } = fleet.settings;
  const moving: InstanceEntity[] = [];
  yield flappingSteps(trees);
  for (const tree of trees) yield [inventoryStep(tree, { withRetired: true })];
  for (const provider of providers) yield capabilitySteps(provider);
  for (const aggregate of [...fleet.aggregates.values()].sort(byName))
    yield aggregateCommands(aggregateDocument(aggregate));
  yield [{ type: 'policy.set', policy: policyWithoutEvictions }];
  for (const tree of trees) yield needsCleaningSteps(tree);
  const byArrival = new Map<number, string[]>();
  for (const { entity } of fleet.workloads()) {
    getOrInsert(byArrival, Math.floor(entity.arrival / ARRIVALS_PER_SORT), () => []).push(entity.workload);
    yield [];
  }
  for (const [, names] of [...byArrival].sort(([a], [b]) => a - b)) {
    const workloads = names.flatMap((name) => fleet.workload(name) ?? []);
    for (const workload of workloads.sort((a, b) => a.entity.arrival - b.entity.arrival)) {
      for (const instance of workload.instances.values()) if (instance.move) moving.push(instance);
      yield adoptSteps(workload, fleet);
    }
  }
  yield moveSteps(moving, fleet);
  for (const tree of trees)
    if (tree.report.retired ?? tree.report.formerProviders) yield [inventoryStep(tree, { withRetired: false })];
  const inbound = groupBy(moving, ({ move }) => move?.host);
  for (const tree of trees) yield heartbeatSteps(tree, inbound.get(tree.name)?.length ?? 0);
  if (trees.some(({ root }) => root.condition.down)) yield [MISS_HEARTBEATS];
  for (const provider of providers) yield disableSteps(provider);
  for (const { name, condition } of providers)
    if (condition.status === 'draining') yield [{ type: 'provider.set', provider: name, status: 'draining' }];
  if (overCapacity !== undefined || evacuateAfterSeconds !== undefined)
    yield [{ type: 'policy.set', policy: { overCapacity, evacuateAfterSeconds } }];
  for (const { wait } of [...queueOf(fleet)].sort((a, b) => byQueueOrder(a.rank, b.rank)))
    yield waitSteps(wait, fleet, now);
}

/**
 * Nothing sends heartbeats in the simulator, so only a host that is down gets a TTL. Retired children, which the host
 * no longer reports, are included at first, so that the instances which still use them can be adopted. What has
 * become of them is stated afterwards, because it can't be worked out without the host's earlier reports.
 */
function inventoryStep({ report, root }: Tree, { withRetired }: { withRetired: boolean }): object {
  const { type: _, at: __, vanished: ___, formerProviders = [], retired, children, ...rest } = report;
  const retiredChildren = withRetired ? retired?.map((provider) => ({ provider })) : undefined;
  return {
    type: 'provider.inventory',
    ...rest,
    children: retiredChildren ? [...(children ?? []), ...retiredChildren] : children,
    formerProviders: withRetired ? undefined : formerProviders,
    ttlSeconds: root.condition.down && DOWN_HOST_TTL_SECONDS,
  };
}

/** Gives each flapping provider two outages. Its next inventory ends the second one, and it is flapping from then. */
function flappingSteps(trees: readonly Tree[]): object[] {
  const reports = trees
    .filter(({ root }) => root.condition.flappingUntil !== undefined)
    .map((tree) => ({ ...inventoryStep(tree, { withRetired: true }), ttlSeconds: DOWN_HOST_TTL_SECONDS }));
  return reports.length > 0 ? [...reports, MISS_HEARTBEATS, ...reports, MISS_HEARTBEATS] : [];
}

function capabilitySteps({ name: provider, capabilitiesBySource }: Provider): object[] {
  return Array.from(capabilitiesBySource, ([source, capabilities]) =>
    source === null
      ? { type: 'provider.set', provider, capabilities }
      : { type: 'provider.capabilities', provider, source, capabilities },
  );
}

function adoptSteps({ entity, instances }: Workload, fleet: Fleet): object[] {
  if (instances.size === 0) return [];
  const { count: _, preemptible = true, ...definition } = exportedDefinition(entity.definition, fleet);
  const placements = [...instances.values()]
    .sort(byInstanceNumber)
    .map(({ instance, host, allocations }) => ({ instance, host, allocations }));
  const expect = { status: 'applied' };
  return [{ type: 'workload.adopt', workload: entity.workload, ...definition, preemptible, placements, expect }];
}

/** One request moves a whole hard affinity group. A move that no request can ask for is started again by its drain. */
function moveSteps(moving: readonly InstanceEntity[], fleet: Fleet): object[] {
  const steps: object[] = [];
  const covered = new Set<InstanceEntity>();
  for (const each of moving) {
    const { workload, instance, move } = each;
    if (!move || covered.has(each) || !canBeRequested(each, move, fleet)) continue;
    for (const member of movingWith(each, fleet).together) covered.add(member);
    steps.push({ type: 'move', workload, tenant: fleet.definitionOf(workload)?.tenant, instance, to: move.host });
  }
  return steps;
}

/** A requested move goes to another host, and keeps its pools. */
function canBeRequested(from: Place, to: Place, fleet: Fleet): boolean {
  const keepsPools = Object.keys(from.allocations).every(
    (name) => !fleet.pools.has(name) || Object.hasOwn(to.allocations, name),
  );
  return to.host !== from.host && keepsPools;
}

/** Adopted instances count as running, so the I/O operations of starting instances are reported in a heartbeat. */
function heartbeatSteps(tree: Tree, inboundMoves: number): object[] {
  const { name, root } = tree;
  const ioOps = ioOpsOf(tree) - inboundMoves;
  const load = reportedLoadOf(root);
  return ioOps > 0 || load ? [{ type: 'provider.heartbeat', provider: name, ioOps, load }] : [];
}

/** Marks a bare-metal node as needing cleaning, by adopting an instance on it and releasing that instance. */
function needsCleaningSteps({ name, root }: Tree): object[] {
  const [resourceClass] = root.supplies.keys();
  if (root.condition.cleaning === undefined || resourceClass === undefined) return [];
  const workload = derivedName(name, 'cleaning');
  const placements = [{ instance: 0, host: name, allocations: { [name]: { [resourceClass]: 1 } } }];
  return [
    { type: 'workload.adopt', workload, placements },
    { type: 'release', workload },
  ];
}

/** No message can set a host aside, so such a host is disabled instead. */
function disableSteps({ name, condition: { status, setAsideAt } }: Provider): object[] {
  if (status === undefined && setAsideAt === undefined) return [];
  return [{ type: 'provider.set', provider: name, status: status === 'fenced' ? status : 'disabled' }];
}

/**
 * No message adds a waiting instance to an existing workload, so such instances are booted under a derived name. One
 * that keeps pool shares is adopted with them on a temporary host, which is then fenced and deleted.
 */
function waitSteps(wait: WaitEntity, fleet: Fleet, now: number): object[] {
  const { workload: name, instances, until, shares } = wait;
  const workload = fleet.workload(name) as Workload;
  const { count: _, ...definition } = exportedDefinition(workload.entity.definition, fleet);
  const isAlone = workload.instances.size + workload.waits.size === 1;
  const fields = {
    workload: isAlone ? name : derivedName(name, String(instances[0])),
    ...definition,
    hosts: hostsFor(wait, definition, fleet),
  };
  if (!shares) {
    const seconds = until === undefined || Math.max(1, Math.ceil((until - now) / 1000));
    return [{ type: 'boot', ...fields, count: instances.length, wait: seconds }];
  }
  const provider = derivedName(name, 'lost-host');
  const placements = [{ instance: instances[0], host: provider, allocations: shares.allocations }];
  return [
    { type: 'provider.inventory', provider },
    { type: 'workload.adopt', preemptible: true, ...fields, placements, expect: { status: 'applied' } },
    { type: 'provider.set', provider, status: 'fenced' },
    { type: 'provider.delete', provider },
  ];
}

/**
 * Excludes the hosts on which the instance failed to start. An instance that evicted the user of a bare-metal node is
 * pinned to that node, so that it evicts nobody else.
 */
function hostsFor({ failedOn, reservation }: WaitEntity, { hosts }: Definition, fleet: Fleet): Definition['hosts'] {
  const reservedHosts = reservation?.places.map(({ host }) => host) ?? [];
  if (reservedHosts.some((host) => fleet.provider(host)?.condition.cleaning)) return { only: reservedHosts };
  return failedOn ? { ...hosts, except: [...(hosts?.except ?? []), ...failedOn] } : hosts;
}

/** Removes the spec, and any provider in `near` that has since been deleted and would now be rejected. */
function exportedDefinition({ spec: _, near, ...definition }: Definition, fleet: Fleet): Definition {
  return { ...definition, near: near?.filter((name) => fleet.provider(name)?.tree) };
}

function derivedName(name: string, suffix: string): string {
  return `${[...name].slice(0, MAX_NAME_PREFIX_LENGTH).join('')}#${suffix}`;
}
