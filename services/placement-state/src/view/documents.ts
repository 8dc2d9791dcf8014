import type {
  BranchDocument,
  InstanceDocument,
  InstanceEntity,
  ProviderDocument,
  StockDocument,
  StoredAssignments,
  WorkloadDocument,
} from '@berth/contracts';
import {
  byName,
  type Fleet,
  ioOpsOf,
  isOverCapacity,
  type Provider,
  supplyOf,
  type Tree,
  type Workload,
} from '@berth/fleet';

/** How a class that vanished while in use is shown. */
const VANISHED = supplyOf({ total: 0 }, 1, true);

export function providerDocument(tree: Tree): ProviderDocument {
  const { root, report, maxInstances, maxIoOps } = tree;
  return {
    ...branchDocument(root, tree),
    shared: report.shared ?? false,
    baremetal: report.baremetal,
    cleaning: root.condition.cleaning,
    available: report.available ?? true,
    down: root.condition.down ?? false,
    overCapacity: isOverCapacity(tree),
    topology: Object.fromEntries(tree.topology),
    instances: root.occupants,
    ioOps: ioOpsOf(tree),
    load: root.condition.load,
    limits: report.shared ? {} : { maxInstances, maxIoOps },
  };
}

function branchDocument(provider: Provider, tree: Tree): BranchDocument {
  const classes = new Set([...provider.supplies.keys(), ...provider.used.keys()]);
  return {
    provider: provider.name,
    status: provider.condition.status ?? 'enabled',
    inventory: Object.fromEntries([...classes].map((name) => [name, stockDocument(provider, name)])),
    capabilities: [...provider.capabilities].filter((capability) => !capability.endsWith(':*')).sort(),
    aggregates: [...provider.aggregates].sort(byName).map(({ name }) => name),
    children: tree.providers
      .filter(({ parent }) => parent === provider)
      .map((child) => branchDocument(child, tree)),
  };
}

function stockDocument({ supplies, used }: Provider, resourceClass: string): StockDocument {
  const { enforced: _, ...stock } = supplies.get(resourceClass) ?? VANISHED;
  return { ...stock, used: used.get(resourceClass) ?? 0 };
}

export function workloadDocument({ entity, instances }: Workload): WorkloadDocument {
  const { workload, id, revision, definition } = entity;
  return {
    workload,
    id,
    revision,
    ...definition,
    instances: [...instances.values()].sort(inOrder).map(instanceDocument),
  };
}

function instanceDocument({ instance, claim, state, host, allocations }: InstanceEntity): InstanceDocument {
  return { instance, claim, state, host, allocations };
}

export function assignmentsDocument({ root }: Tree, revision: number, fleet: Fleet): StoredAssignments {
  const assignments = [...root.instances]
    .sort(inOrder)
    .map(({ workload, instance, claim, state, allocations }) => {
      const entity = fleet.workload(workload)?.entity;
      const specRevision = entity?.definition.spec === undefined ? undefined : entity.revision;
      return { workload, instance, claim, state, allocations, specRevision };
    });
  return { revision, assignments, cleaning: root.condition.cleaning };
}

function inOrder(a: InstanceEntity, b: InstanceEntity): number {
  if (a.workload === b.workload) return a.instance - b.instance;
  return a.workload < b.workload ? -1 : 1;
}
