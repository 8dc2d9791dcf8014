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
import { BLANK } from '@berth/view';
import { statusOf } from '../machine/requests/standing.ts';

const MOST_LISTED = 100;

/** How a class that vanished while in use is shown. */
const VANISHED = supplyOf({ total: 0 }, 1, true);

/** Stands for a value that `usageRow` supplies. */
const LEFT_BLANK = BLANK as never;

export function providerRow(tree: Tree, fleet: Fleet): string {
  return JSON.stringify(providerDocument(tree, fleet)).replaceAll(`:${JSON.stringify(BLANK)}`, `:${BLANK}`);
}

/** In the order of the blanks. */
export function usageRow(tree: Tree): string {
  let row = '';
  for (const provider of tree.providers)
    for (const resourceClass of classesOf(provider))
      row += `${provider.used.get(resourceClass) ?? 0}${BLANK}`;
  return `${row}${isOverCapacity(tree)}${BLANK}${tree.root.occupants}${BLANK}${ioOpsOf(tree)}`;
}

/** Whether a placement changes nothing of its document but the blanks. */
export function isPlain({ providers }: Tree): boolean {
  return providers.every(
    (provider) => !provider.condition.drain && provider.reservations.size === 0 && !hasVanished(provider),
  );
}

function hasVanished({ supplies, used }: Provider): boolean {
  for (const resourceClass of used.keys()) if (!supplies.has(resourceClass)) return true;
  return false;
}

/** In the order in which an object lists them, as a class may be named by a number. */
function classesOf(provider: Provider): Iterable<string> {
  const { supplies, used } = provider;
  return hasVanished(provider) ? Object.keys(Object.fromEntries([...supplies, ...used])) : supplies.keys();
}

function providerDocument(tree: Tree, fleet: Fleet): ProviderDocument {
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
    overCapacity: LEFT_BLANK,
    topology: Object.fromEntries(tree.topology),
    instances: LEFT_BLANK,
    ioOps: LEFT_BLANK,
    load: root.condition.load,
    limits: report.shared ? {} : { maxInstances, maxIoOps },
  };
}

function branchDocument(provider: Provider, tree: Tree, fleet: Fleet): BranchDocument {
  return {
    provider: provider.name,
    status: provider.condition.status ?? 'enabled',
    inventory: Object.fromEntries(
      [...classesOf(provider)].map((name) => [name, stockDocument(provider, name)]),
    ),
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

function stockDocument({ supplies }: Provider, resourceClass: string): StockDocument {
  const { enforced: _, ...stock } = supplies.get(resourceClass) ?? VANISHED;
  return { ...stock, used: LEFT_BLANK };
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

export function assignmentsDocument({ name, root }: Tree, revision: number): StoredAssignments {
  const assignments: Array<[string, number]> = [];
  for (const { workload, instance, host, move } of root.instances)
    if (host === name || move?.host === name) assignments.push([workload, instance]);
  return { revision, assignments, cleaning: root.condition.cleaning };
}

function inOrder(a: InstanceEntity, b: InstanceEntity): number {
  if (a.workload === b.workload) return a.instance - b.instance;
  return a.workload < b.workload ? -1 : 1;
}
