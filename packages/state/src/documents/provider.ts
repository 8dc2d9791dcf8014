import {
  type DrainDocument,
  type DrainMove,
  type InventoryDocument,
  MAX_STUCK_LISTED,
  type ProviderDocument,
  type ProviderNodeDocument,
} from '@berth/api';
import { getOrInsert } from '@berth/base';
import { holdOnDomainChange, pendingWith } from '../checks/affinity.ts';
import { type BudgetHold, MoveBudgets } from '../checks/move-budgets.ts';
import { instancesOn, unmovableReason } from '../checks/relocation.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { workloadNameOf } from '../formats/keys.ts';
import { usesProvider } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { supplyOf } from '../model/supply.ts';
import { ioOpsOf, isOverCapacity, reportedLoadOf, type Tree } from '../model/tree.ts';
import { acceptedMachineOf, conflictDocuments } from './machine-conflicts.ts';
import { labelOfWorkload, timeText } from './workload.ts';

const MAX_RESERVATIONS_LISTED = 100;

/** Shown for a class that is no longer reported but still has allocations. */
const UNREPORTED_SUPPLY = supplyOf({ total: 0 }, 1, true);

/** What a provider's document says about single instances and waits. Only a whole fleet can tell it. */
export interface ProviderDemand {
  readonly drain?: DrainDocument;
  /** The first of the workloads that have a reservation on the provider. */
  readonly reservedFor?: readonly string[];
}

type DemandSource = (provider: Provider, fleet: Fleet) => ProviderDemand;

export function demandOn(provider: Provider, fleet: Fleet): ProviderDemand {
  const { reservations } = provider;
  const reservedFor =
    reservations.size > 0
      ? firstOf(Array.from(reservations.keys(), ({ workload }) => workloadNameOf(workload)))
      : undefined;
  return { drain: drainDocument(provider, fleet), reservedFor };
}

function firstOf(workloads: readonly string[]): string[] | undefined {
  return workloads.length > 0 ? [...new Set(workloads)].sort().slice(0, MAX_RESERVATIONS_LISTED) : undefined;
}

function usesUnreportedClass({ supplies, used }: Provider): boolean {
  for (const resourceClass of used.keys()) if (!supplies.has(resourceClass)) return true;
  return false;
}

/** The classes in the order of an object's keys, which puts names that are numbers first. */
export function classesOf(provider: Provider): Iterable<string> {
  const { supplies, used } = provider;
  return usesUnreportedClass(provider) ? Object.keys(Object.fromEntries([...supplies, ...used])) : supplies.keys();
}

export function providerDocument(tree: Tree, fleet: Fleet, demandOf: DemandSource = demandOn): ProviderDocument {
  const { root, report, maxInstances, maxIoOps } = tree;
  const { setAsideAt, failures = [], flappingUntil, maintenance } = root.condition;
  const demands = new Map(tree.providers.map((provider) => [provider, demandOf(provider, fleet)]));
  return {
    ...providerNodeDocument(root, tree, fleet, (provider) => demands.get(provider) ?? {}),
    shared: report.shared ?? false,
    machineId: acceptedMachineOf(report, root.condition),
    conflicts: conflictDocuments(root.condition),
    maintenance: maintenance && {
      run: maintenance.run,
      step: maintenance.step,
      awaitsReport: maintenance.awaitsReportAfter === undefined ? undefined : true,
    },
    baremetal: report.baremetal,
    cleaning: root.condition.cleaning,
    available: report.available ?? true,
    down: root.condition.down ?? false,
    downSince: timeText(root.condition.downAt),
    evacuated: root.condition.evacuated,
    flappingUntil: timeText(flappingUntil),
    setAside:
      setAsideAt === undefined
        ? undefined
        : {
            until: new Date(setAsideAt + fleet.policy.setAsideSeconds * 1000).toISOString(),
            workloads: failures.map(workloadNameOf),
          },
    reservedFor: firstOf([...demands.values()].flatMap(({ reservedFor = [] }) => reservedFor)),
    overCapacity: isOverCapacity(tree),
    topology: Object.fromEntries(tree.topology),
    instances: root.occupants,
    ioOps: ioOpsOf(tree),
    load: reportedLoadOf(root),
    limits: report.shared ? {} : { maxInstances, maxIoOps },
  };
}

export function providerNodeDocument(
  provider: Provider,
  tree: Tree,
  fleet: Fleet,
  demandOf: DemandSource = demandOn,
): ProviderNodeDocument {
  const { status = 'enabled', order } = provider.condition;
  return {
    provider: provider.name,
    status,
    reason: order?.reason,
    by: order?.by,
    since: order && new Date(order.since).toISOString(),
    inventory: Object.fromEntries([...classesOf(provider)].map((name) => [name, inventoryDocument(provider, name)])),
    capabilities: provider.namedCapabilities.sort(),
    aggregates: provider.aggregates.map(({ name }) => name),
    drain: demandOf(provider, fleet).drain,
    children: tree.providers
      .filter(({ parent }) => parent === provider)
      .map((child) => providerNodeDocument(child, tree, fleet, demandOf)),
  };
}

function drainDocument(provider: Provider, fleet: Fleet): DrainDocument | undefined {
  const { drain, stopping } = provider.condition;
  if (!drain) return undefined;
  const instances = instancesOn(provider).sort(byWorkload);
  const moving = instances.filter(({ move }) => move).length;
  const stuck: Array<DrainDocument['stuck'][number]> = [];
  const held: typeof stuck = [];
  const holdOn = budgetHoldsIn(fleet, moving === 0);
  for (const entity of instances.filter(({ move }) => !move)) {
    const { workload, instance, obstacle } = entity;
    const unmovable = unmovableReason(entity, fleet);
    const hold = unmovable ? undefined : holdOn(entity);
    const reason = unmovable ?? hold?.reason ?? obstacle;
    if (reason)
      (hold?.isStalled === false ? held : stuck).push({ ...labelOfWorkload(workload, fleet), instance, reason });
  }
  const queued = instances.length - moving - stuck.length - held.length;
  const waits = fleet.waitsWithShareOf(provider.name);
  for (const {
    workload,
    instances: [instance = 0],
    obstacle,
    reason,
  } of waits)
    stuck.push({ ...labelOfWorkload(workload, fleet), instance, reason: obstacle ?? reason });
  const left = provider.instances.size + waits.size;
  return {
    total: Math.max(drain.total, left),
    left,
    moving,
    moves: movesOn(provider, fleet),
    queued: queued || undefined,
    deadline: drain.deadline && new Date(drain.deadline.at).toISOString(),
    stopping: stopping?.length,
    stuck: stuck.slice(0, MAX_STUCK_LISTED),
    held: held.length > 0 ? held.slice(0, MAX_STUCK_LISTED) : undefined,
  };
}

/** The moves off the provider, and those to it that had begun before its drain. */
function movesOn({ name, instances }: Provider, fleet: Fleet): DrainMove[] | undefined {
  const moving = [...instances].filter(({ move }) => move).sort(byWorkload);
  const moves = moving.slice(0, MAX_STUCK_LISTED).map((entity): DrainMove => {
    const { workload, instance, host: from } = entity;
    const { host: to, claim, startsAfter } = entity.move as NonNullable<InstanceEntity['move']>;
    const arrives = usesProvider(entity, name) ? undefined : true;
    return { ...labelOfWorkload(workload, fleet), instance, from, to, claim, startsAfter, arrives };
  });
  return moves.length > 0 ? moves : undefined;
}

/**
 * A budget that would let one member go may be holding back its whole affinity group: for good if the member has found
 * no host in the group's domain, and for now if the drain `isIdle`. That is judged once for each workload.
 */
function budgetHoldsIn(fleet: Fleet, isIdle: boolean): (instance: InstanceEntity) => BudgetHold | undefined {
  const budgets = new MoveBudgets(fleet);
  const judged = new Map<string, { hold: BudgetHold | undefined }>();
  const holdOnGroup = (instance: InstanceEntity): BudgetHold | undefined =>
    instance.obstacle
      ? holdOnDomainChange(instance, fleet)
      : budgets.holdOn(pendingWith(instance, fleet).filter((each) => each.type === 'instance'));
  return (instance) => {
    const own = budgets.holdOn([instance]);
    if (!instance.obstacle && (own || !isIdle || budgets.of(instance).length === 0)) return own;
    const key = `${Boolean(instance.obstacle)} ${instance.workload}`;
    return getOrInsert(judged, key, () => ({ hold: holdOnGroup(instance) })).hold ?? own;
  };
}

function inventoryDocument({ supplies, used }: Provider, resourceClass: string): InventoryDocument {
  const { enforced: _, ...inventory } = supplies.get(resourceClass) ?? UNREPORTED_SUPPLY;
  return { ...inventory, used: used.get(resourceClass) ?? 0 };
}

export function byWorkload(a: InstanceEntity, b: InstanceEntity): number {
  if (a.workload === b.workload) return a.instance - b.instance;
  return a.workload < b.workload ? -1 : 1;
}
