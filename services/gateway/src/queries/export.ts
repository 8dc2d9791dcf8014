import { aggregateCommands } from '@berth/api';
import { getOrInsert, groupBy, VirtualClock } from '@berth/base';
import {
  byName,
  type Fleet,
  type InstanceEntity,
  ioOpsOf,
  type Provider,
  reportedLoadOf,
  type Tree,
} from '@berth/state';
import { externalNameSteps, managedTreeSteps, managedWorkloadSteps } from './export-external.ts';
import { adoptSteps, bookingSteps, derivedName, moveSteps, queueSteps } from './export-workloads.ts';
import { aggregateDocument } from './lists.ts';

const DOWN_HOST_TTL_SECONDS = 1;
const MISS_HEARTBEATS = { type: 'sim.advance', seconds: DOWN_HOST_TTL_SECONDS };
/** Workloads are sorted in groups of this many arrivals, because one sort of them all would block for too long. */
const ARRIVALS_PER_SORT = 2048;

/**
 * Yields the scenario steps that recreate the cell in the simulator, without specs. It yields them in small groups,
 * which may be empty, so that its caller can pause. The order ensures that no step moves anything that the live cell
 * would leave alone: instances are adopted while every host is enabled and evictions are off, drains start after the
 * other providers are disabled, and waiting instances come last. Bookings come before the tenants, whose limits may have
 * been lowered since.
 */
export function* exportScenario(fleet: Fleet, now: number): Generator<object[]> {
  const trees = [...fleet.pools.values(), ...fleet.hosts.values()].sort(byName);
  yield [];
  const providers = trees.flatMap((tree) => tree.providers);
  const { overCapacity, evacuateAfterSeconds, ...policyWithoutEvictions } = fleet.settings;
  const moving: InstanceEntity[] = [];
  const outages = flappingSteps(trees);
  const lastOutage = trees.some(({ root }) => root.condition.down) ? [MISS_HEARTBEATS] : [];
  const time = new VirtualClock().now() + 1000 * secondsOf([...outages, ...lastOutage]);
  yield* managedTreeSteps(trees, fleet);
  yield outages;
  for (const tree of trees) yield hasReport(tree) ? [inventoryStep(tree, { withRetired: true })] : [];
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
    yield* managedWorkloadSteps(workloads.sort((a, b) => a.entity.arrival - b.entity.arrival));
    for (const workload of workloads.filter(({ entity }) => entity.definition.managedBy === undefined)) {
      for (const instance of workload.instances.values()) if (instance.move) moving.push(instance);
      yield adoptSteps(workload, fleet, { now, time, lead: secondsOf(lastOutage) });
    }
  }
  yield moveSteps(moving, fleet);
  for (const tree of trees)
    if (tree.report.retired ?? tree.report.formerProviders) yield [inventoryStep(tree, { withRetired: false })];
  const inbound = groupBy(moving, ({ move }) => move?.host);
  for (const tree of trees) yield heartbeatSteps(tree, inbound.get(tree.name)?.length ?? 0);
  yield lastOutage;
  for (const provider of providers) yield [...disableSteps(provider), ...maintenanceSteps(provider)];
  yield* bookingSteps(fleet, { now, time, lead: 0 });
  yield* tenantSteps(fleet);
  for (const provider of providers) yield drainSteps(provider, now);
  yield* externalNameSteps(fleet);
  if (overCapacity !== undefined || evacuateAfterSeconds !== undefined)
    yield [{ type: 'policy.set', policy: { overCapacity, evacuateAfterSeconds } }];
  yield* queueSteps(fleet, { now, time, lead: 0 });
}

/**
 * Nothing sends heartbeats in the simulator, so only a host that is down gets a TTL. Retired children, which the host
 * no longer reports, are included at first, so that the instances which still use them can be adopted. What has
 * become of them is stated afterwards, because it can't be worked out without the host's earlier reports.
 */
function inventoryStep({ report, root }: Tree, { withRetired }: { withRetired: boolean }): object {
  const {
    type: _,
    at: __,
    vanished: ___,
    owner: _owner,
    declared: _declared,
    managedBy,
    formerProviders = [],
    retired,
    children,
    ...rest
  } = report;
  const ttlSeconds = root.condition.down && DOWN_HOST_TTL_SECONDS;
  // A report changes only the other fields of a managed tree, and might not be able to describe its inventory.
  if (managedBy !== undefined) return { type: 'provider.inventory', ...rest, inventory: undefined, ttlSeconds };
  const retiredChildren = withRetired ? retired?.map((provider) => ({ provider })) : undefined;
  return {
    type: 'provider.inventory',
    ...rest,
    children: retiredChildren ? [...(children ?? []), ...retiredChildren] : children,
    formerProviders: withRetired ? undefined : formerProviders,
    ttlSeconds,
  };
}

/** Whether the tree has anything that only a report can give it. */
function hasReport({ report, root }: Tree): boolean {
  const { type, provider, inventory, children, shared, managedBy, ...reported } = report;
  const { down, flappingUntil } = root.condition;
  return (
    managedBy === undefined || [down, flappingUntil, ...Object.values(reported)].some((each) => each !== undefined)
  );
}

/** Gives each flapping provider two outages. Its next inventory ends the second one, and it is flapping from then. */
function flappingSteps(trees: readonly Tree[]): object[] {
  const reports = trees
    .filter(({ root }) => root.condition.flappingUntil !== undefined)
    .map((tree) => ({ ...inventoryStep(tree, { withRetired: true }), ttlSeconds: DOWN_HOST_TTL_SECONDS }));
  return reports.length > 0 ? [...reports, MISS_HEARTBEATS, ...reports, MISS_HEARTBEATS] : [];
}

function secondsOf(steps: readonly object[]): number {
  return DOWN_HOST_TTL_SECONDS * steps.filter((step) => step === MISS_HEARTBEATS).length;
}

function capabilitySteps({ name: provider, capabilitiesBySource }: Provider): object[] {
  return Array.from(capabilitiesBySource, ([source, capabilities]) =>
    source === null
      ? { type: 'provider.set', provider, capabilities }
      : { type: 'provider.capabilities', provider, source, capabilities },
  );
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
function disableSteps({ name, condition: { status, setAsideAt, order } }: Provider): object[] {
  if (status === undefined && setAsideAt === undefined) return [];
  return [
    { type: 'provider.set', provider: name, status: status === 'fenced' ? status : 'disabled', reason: order?.reason },
  ];
}

function drainSteps({ name, condition: { status, order, drain } }: Provider, now: number): object[] {
  if (status !== 'draining') return [];
  const deadlineSeconds = drain?.deadline && Math.max(0, drain.deadline.at - now) / 1000;
  return [{ type: 'provider.set', provider: name, status, reason: order?.reason, deadlineSeconds }];
}

/** Only the step `pending` affects placements. */
function maintenanceSteps({ name, condition: { maintenance } }: Provider): object[] {
  if (maintenance?.step !== 'pending') return [];
  return [{ type: 'provider.set', provider: name, maintenance: { run: maintenance.run, step: 'pending' } }];
}

/** A parent is set before its children. */
function* tenantSteps({ tenants }: Fleet): Generator<object[]> {
  for (const root of [...tenants.set].filter(({ parent }) => !parent))
    for (const { settings } of root.subtree) yield [{ ...settings, type: 'tenant.set', owner: undefined }];
}
