import type {
  BranchDocument,
  DrainDocument,
  InstanceDocument,
  InstanceEntity,
  ProviderDocument,
  StockDocument,
  StoredAssignments,
  WaitDocument,
  WaitEntity,
  WorkloadDocument,
} from '@berth/contracts';
import {
  anchorOf,
  byName,
  byNumber,
  type Fleet,
  ioOpsOf,
  isOverCapacity,
  type Provider,
  residentsOf,
  supplyOf,
  type Tree,
  type Workload,
} from '@berth/fleet';
import { statusOf } from '../machine/requests/standing.ts';

const MOST_LISTED = 100;

/** How a class that vanished while in use is shown. */
const VANISHED = supplyOf({ total: 0 }, 1, true);

export function providerDocument(tree: Tree, fleet: Fleet): ProviderDocument {
  const { root, report, maxInstances, maxIoOps } = tree;
  const { setAsideAt, failures = [] } = root.condition;
  const waits = tree.providers.flatMap(({ reservations }) => [...reservations.keys()]);
  return {
    ...branchDocument(root, tree, fleet),
    shared: report.shared ?? false,
    baremetal: report.baremetal,
    cleaning: root.condition.cleaning,
    available: report.available ?? true,
    down: root.condition.down ?? false,
    evacuated: root.condition.evacuated,
    setAside:
      setAsideAt === undefined
        ? undefined
        : {
            until: new Date(setAsideAt + fleet.policy.setAsideSeconds * 1000).toISOString(),
            workloads: failures,
          },
    reservedFor:
      waits.length > 0
        ? [...new Set(waits.map(({ workload }) => workload))].sort().slice(0, MOST_LISTED)
        : undefined,
    overCapacity: isOverCapacity(tree),
    topology: Object.fromEntries(tree.topology),
    instances: root.occupants,
    ioOps: ioOpsOf(tree),
    load: root.condition.load,
    limits: report.shared ? {} : { maxInstances, maxIoOps },
  };
}

function branchDocument(provider: Provider, tree: Tree, fleet: Fleet): BranchDocument {
  const classes = new Set([...provider.supplies.keys(), ...provider.used.keys()]);
  return {
    provider: provider.name,
    status: provider.condition.status ?? 'enabled',
    inventory: Object.fromEntries([...classes].map((name) => [name, stockDocument(provider, name)])),
    capabilities: [...provider.capabilities].filter((capability) => !capability.endsWith(':*')).sort(),
    aggregates: [...provider.aggregates].sort(byName).map(({ name }) => name),
    drain: drainDocument(provider, fleet),
    children: tree.providers
      .filter(({ parent }) => parent === provider)
      .map((child) => branchDocument(child, tree, fleet)),
  };
}

function drainDocument(provider: Provider, fleet: Fleet): DrainDocument | undefined {
  const { drain } = provider.condition;
  if (!drain) return undefined;
  const residents = residentsOf(provider).sort(inOrder);
  const stuck = residents.flatMap((resident) => {
    const { workload, instance, move, obstacle } = resident;
    const reason = move ? undefined : (anchorOf(resident, fleet) ?? obstacle);
    return reason ? [{ workload, instance, reason }] : [];
  });
  const left = provider.instances.size;
  const moving = residents.filter(({ move }) => move).length;
  return { total: Math.max(drain.total, left), left, moving, stuck: stuck.slice(0, MOST_LISTED) };
}

function stockDocument({ supplies, used }: Provider, resourceClass: string): StockDocument {
  const { enforced: _, ...stock } = supplies.get(resourceClass) ?? VANISHED;
  return { ...stock, used: used.get(resourceClass) ?? 0 };
}

export function workloadDocument(workload: Workload): WorkloadDocument {
  const { entity, instances, waits } = workload;
  return {
    workload: entity.workload,
    id: entity.id,
    status: statusOf(workload),
    ...entity.definition,
    instances: [...instances.values()].sort(byNumber).map(instanceDocument),
    waiting:
      waits.size > 0 ? [...waits].sort(([a], [b]) => a - b).map(([, wait]) => waitDocument(wait)) : undefined,
  };
}

function instanceDocument({
  instance,
  claim,
  state,
  host,
  allocations,
  move,
}: InstanceEntity): InstanceDocument {
  if (!move) return { instance, claim, state, host, allocations };
  const destination = { claim: move.claim, to: move.host, allocations: move.allocations };
  return { instance, claim, state: 'moving', host, allocations, move: destination };
}

function waitDocument({ instances, since, until, reason, obstacle, reservation }: WaitEntity): WaitDocument {
  return {
    instances,
    since: new Date(since).toISOString(),
    until: until === undefined ? undefined : new Date(until).toISOString(),
    reason,
    obstacle,
    reserved: reservation && [...new Set(reservation.places.map(({ host }) => host))],
  };
}

export function assignmentsDocument({ name, root }: Tree, revision: number, fleet: Fleet): StoredAssignments {
  const assignments = [...root.instances]
    .sort(inOrder)
    .flatMap((entity): StoredAssignments['assignments'] => {
      const { workload, instance, host, move } = entity;
      const owner = fleet.workload(workload)?.entity;
      const specOf = owner?.definition.spec === undefined ? undefined : owner.arrival;
      if (move?.host === name) {
        const { claim, allocations } = move;
        return [{ workload, instance, claim, state: 'starting', allocations, from: host, specOf }];
      }
      const { claim, state, allocations } = instanceDocument(entity);
      return host === name ? [{ workload, instance, claim, state, allocations, to: move?.host, specOf }] : [];
    });
  return { revision, assignments, cleaning: root.condition.cleaning };
}

function inOrder(a: InstanceEntity, b: InstanceEntity): number {
  if (a.workload === b.workload) return a.instance - b.instance;
  return a.workload < b.workload ? -1 : 1;
}
