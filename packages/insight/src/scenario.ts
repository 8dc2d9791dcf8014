import { aggregateCommands, type Definition, type WaitEntity } from '@berth/contracts';
import {
  byName,
  byNumber,
  type Fleet,
  inLine,
  ioOpsOf,
  type Provider,
  type Tree,
  type Workload,
} from '@berth/fleet';
import { aggregateDocument, waitsMatching } from './lists.ts';

const SILENCE_SECONDS = 1;
/** What is kept of a name in one that is derived from it, which must stay a name. */
const STEM_CHARACTERS = 230;

/**
 * The steps that rebuild the cell in the simulator, with no `spec`. What runs is adopted while every host is still open
 * and nothing evicts. Drains start only when all else is closed, and what waits comes last, so that no step moves
 * anything that the live cell would leave alone.
 */
export function scenarioOf(fleet: Fleet, now: number): object[] {
  const trees = [...fleet.pools.values(), ...fleet.hosts.values()].sort(byName);
  const providers = trees.flatMap((tree) => tree.providers);
  const workloads = [...fleet.workloads()].sort((a, b) => a.entity.arrival - b.entity.arrival);
  const { overCapacity, evacuateAfterSeconds, ...calmPolicy } = fleet.settings;
  const hasEvictions = overCapacity !== undefined || evacuateAfterSeconds !== undefined;
  return [
    ...trees.map((tree) => inventoryOf(tree, { withRetired: true })),
    ...providers.flatMap(capabilitiesOf),
    ...[...fleet.aggregates.values()].sort(byName).map(aggregateDocument).flatMap(aggregateCommands),
    { type: 'policy.set', policy: calmPolicy },
    ...trees.flatMap(soilingOf),
    ...workloads.flatMap((workload) => adoptionOf(workload, fleet)),
    ...workloads.flatMap(movesOf),
    ...trees.filter(({ report }) => report.retired).map((tree) => inventoryOf(tree, { withRetired: false })),
    ...trees.flatMap(heartbeatOf),
    ...(trees.some(({ root }) => root.condition.down)
      ? [{ type: 'sim.advance', seconds: SILENCE_SECONDS }]
      : []),
    ...providers.flatMap(closureOf),
    ...providers
      .filter(({ condition }) => condition.status === 'draining')
      .map(({ name }) => ({ type: 'provider.set', provider: name, status: 'draining' })),
    ...(hasEvictions ? [{ type: 'policy.set', policy: { overCapacity, evacuateAfterSeconds } }] : []),
    ...waitsMatching({}, fleet)
      .sort((a, b) => inLine(a.rank, b.rank))
      .map(({ wait }) => bootOf(wait, fleet, now)),
  ];
}

/** Nothing sends heartbeats in a simulation, so only a host that is down keeps a time to live. */
function inventoryOf({ report, root }: Tree, { withRetired }: { withRetired: boolean }): object {
  const { type: _, at: __, retired, children, ...rest } = report;
  const revived = withRetired ? retired?.map((provider) => ({ provider })) : undefined;
  return {
    type: 'provider.inventory',
    ...rest,
    children: revived ? [...(children ?? []), ...revived] : children,
    ttlSeconds: root.condition.down && SILENCE_SECONDS,
  };
}

function capabilitiesOf({ name: provider, sources }: Provider): object[] {
  return Array.from(sources, ([source, capabilities]) =>
    source === null
      ? { type: 'provider.set', provider, capabilities }
      : { type: 'provider.capabilities', provider, source, capabilities },
  );
}

function adoptionOf({ entity, instances }: Workload, fleet: Fleet): object[] {
  if (instances.size === 0) return [];
  const { count: _, preemptible = true, ...definition } = exported(entity.definition, fleet);
  const placements = [...instances.values()]
    .sort(byNumber)
    .map(({ instance, host, allocations }) => ({ instance, host, allocations }));
  const expect = { status: 'applied' };
  return [
    { type: 'workload.adopt', workload: entity.workload, ...definition, preemptible, placements, expect },
  ];
}

function movesOf({ entity, instances }: Workload): object[] {
  const { tenant } = entity.definition;
  return [...instances.values()].flatMap(({ workload, instance, move }) =>
    move ? [{ type: 'move', workload, tenant, instance, to: move.host }] : [],
  );
}

/** What is adopted is running, so the I/O of the instances that were starting is reported instead. */
function heartbeatOf(tree: Tree): object[] {
  const { name, root } = tree;
  const ioOps = ioOpsOf(tree) - [...root.instances].filter(({ move }) => move?.host === name).length;
  const { load } = root.condition;
  return ioOps > 0 || load ? [{ type: 'provider.heartbeat', provider: name, ioOps, load }] : [];
}

/** A node needs cleaning once something has left it. */
function soilingOf({ name, root }: Tree): object[] {
  const [resourceClass] = root.supplies.keys();
  if (root.condition.cleaning === undefined || resourceClass === undefined) return [];
  const workload = derivedName(name, 'cleaning');
  const placements = [{ instance: 0, host: name, allocations: { [name]: { [resourceClass]: 1 } } }];
  return [
    { type: 'workload.adopt', workload, placements },
    { type: 'release', workload },
  ];
}

/** No message sets a host aside, so it is disabled instead. */
function closureOf({ name, condition: { status, setAsideAt } }: Provider): object[] {
  if (status === undefined && setAsideAt === undefined) return [];
  return [{ type: 'provider.set', provider: name, status: status === 'fenced' ? status : 'disabled' }];
}

/** No message adds a waiting instance to a workload, so one that has others waits under a name of its own. */
function bootOf(wait: WaitEntity, fleet: Fleet, now: number): object {
  const { workload: name, instances, until } = wait;
  const workload = fleet.workload(name) as Workload;
  const definition = exported(workload.entity.definition, fleet);
  const isAlone = workload.instances.size + workload.waits.size === 1;
  return {
    type: 'boot',
    workload: isAlone ? name : derivedName(name, String(instances[0])),
    ...definition,
    count: instances.length,
    hosts: hostsFor(wait, definition, fleet),
    wait: until === undefined || Math.max(1, Math.ceil((until - now) / 1000)),
  };
}

/** It goes back to no host that failed it. One that has evicted a node's user keeps to that node, and evicts no other. */
function hostsFor(
  { failedOn, reservation }: WaitEntity,
  { hosts }: Definition,
  fleet: Fleet,
): Definition['hosts'] {
  const held = reservation?.places.map(({ host }) => host) ?? [];
  if (held.some((host) => fleet.provider(host)?.condition.cleaning)) return { only: held };
  return failedOn ? { ...hosts, except: [...(hosts?.except ?? []), ...failedOn] } : hosts;
}

/** A provider that has been deleted can't be named in `near` again. */
function exported({ spec: _, near, ...definition }: Definition, fleet: Fleet): Definition {
  return { ...definition, near: near?.filter((name) => fleet.provider(name)?.tree) };
}

function derivedName(name: string, suffix: string): string {
  return `${[...name].slice(0, STEM_CHARACTERS).join('')}#${suffix}`;
}
