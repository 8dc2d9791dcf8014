import { applied, flattenTree, LIMITS, type ProviderNode, type ReportOf, type ResultBody, refused } from '@berth/api';
import {
  AGENT_SOURCE,
  type Fleet,
  hasReporter,
  isInUse,
  type ProviderEntity,
  providerNamesIn,
  withoutUnusedProviders,
} from '@berth/state';
import { checkExistence } from '../transaction/results.ts';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';
import { forgetVanished } from './provider-records.ts';
import { formerProvidersAfter } from './successors.ts';

type InventoryReport = ReportOf<'provider.inventory'>;

const MAX_VANISHED = 2 * LIMITS.treeProviders;
/** A clock that is ahead by no more than this counts as right. */
const CLOCK_SKEW_MS = 30_000;
/** This covers a wrong time zone. A time that is further ahead orders nothing. */
const MAX_CLOCK_ERROR_MS = 24 * 3_600_000;

/**
 * Replaces a root's tree. It never removes an allocation: a missing child that is still in use is kept as `retired`.
 */
export function applyInventory(sent: InventoryReport, transaction: Transaction): ResultBody {
  const { fleet, time } = transaction;
  const previous = fleet.provider(sent.provider)?.report;
  const taken = checkExistence(sent, previous !== undefined, sent.provider);
  if (taken) return taken;
  const report = previous?.managedBy === undefined ? sent : withManagedTree(sent, previous);
  if (previous?.at && report.at && isSuperseded(Date.parse(report.at), Date.parse(previous.at), time)) {
    return applied([`nothing changed: there is a newer report, of ${previous.at}`]);
  }
  const refusal = checkInventory(report, fleet);
  if (refusal) return refusal;

  const nodes = flattenTree(report);
  const reported = new Set(nodes.map(({ provider }) => provider));
  const vanished = providerNamesIn(previous).filter((name) => !reported.has(name));
  const retired = vanished.filter((name) => fleet.provider(name)?.used.size).sort();
  if (retired.length > LIMITS.treeProviders) {
    const message = `it lacks ${retired.length} children that are in use; the limit is ${LIMITS.treeProviders}`;
    return { status: 'invalid', reason: { code: 'too-large', message } };
  }
  const gone = [...new Set([...(previous?.vanished ?? []), ...vanished])].filter((name) => !reported.has(name));
  const remembered = gone.length > 0 ? gone.slice(-MAX_VANISHED) : undefined;
  const isMisdated = report.at !== undefined && Date.parse(report.at) > time + MAX_CLOCK_ERROR_MS;
  const entity = entityOf(isMisdated ? { ...report, at: undefined } : report, previous);
  const formerProviders = formerProvidersAfter(report, fleet);
  transaction.putIfChanged(
    withoutUnusedProviders({ ...entity, retired, formerProviders, vanished: remembered }, (name) =>
      fleet.provider(name),
    ),
  );
  forgetVanished(gone.slice(0, -MAX_VANISHED), transaction);
  for (const name of vanished) setCapabilities(name, AGENT_SOURCE, [], transaction);
  for (const { provider, capabilities } of nodes) {
    if (capabilities) setCapabilities(provider, AGENT_SOURCE, capabilities, transaction);
  }
  if (!previous) applyNewProviderPolicy(report, transaction);
  return applied([
    ...(isMisdated ? [`at was ignored: ${report.at} is more than a day in the future`] : []),
    ...(report === sent ? [] : [`its inventory and children were ignored: ${previous?.managedBy} manages them`]),
  ]);
}

export function applyNewProviderPolicy(
  { provider, shared }: Pick<ProviderEntity, 'provider' | 'shared'>,
  transaction: Transaction,
): void {
  if (!shared && transaction.fleet.policy.newProviders === 'disabled')
    transaction.patchCondition(provider, { status: 'disabled' });
}

/** An agent may run beside another scheduler's. Two sources of one inventory would keep overwriting each other. */
function withManagedTree(report: InventoryReport, { inventory, children, shared }: ProviderEntity): InventoryReport {
  return {
    ...report,
    inventory,
    children,
    shared,
    baremetal: undefined,
    needsCleaning: undefined,
    formerProviders: undefined,
  };
}

/**
 * A stored time in the future comes from a wrong clock. It still orders the reports from that clock, but not one that
 * is nearer to the true time than to it.
 */
function isSuperseded(at: number, storedAt: number, now: number): boolean {
  if (at >= storedAt || storedAt > now + MAX_CLOCK_ERROR_MS) return false;
  return storedAt <= now + CLOCK_SKEW_MS || storedAt - at < at - now;
}

function checkInventory(report: InventoryReport, fleet: Fleet): ResultBody | undefined {
  for (const { provider } of flattenTree(report)) {
    const owner = fleet.provider(provider)?.root?.name;
    if (owner === undefined || owner === report.provider) continue;
    const place = owner === provider ? 'a host or pool of its own' : `part of ${owner}`;
    return refused('conflict', `${provider} is already ${place}; provider names are unique in a cell`);
  }
  const tree = fleet.provider(report.provider)?.tree;
  if (tree && Boolean(tree.report.shared) !== Boolean(report.shared) && isInUse(tree)) {
    return refused('in-use', `${tree.name} can't change between a host and a shared pool while it holds anything`);
  }
  return undefined;
}

function entityOf(report: InventoryReport, previous: ProviderEntity | undefined): ProviderEntity {
  const { topology, ttlSeconds, available, at = previous?.at, shared, baremetal, needsCleaning } = report;
  const fromReporter = (!ttlSeconds && (report.fromReporter || report.machineId !== undefined)) || undefined;
  return {
    type: 'provider',
    ...withoutCapabilities(report),
    machineId: shared ? undefined : (report.machineId ?? previous?.machineId),
    topology,
    ttlSeconds,
    at,
    fromReporter,
    managedBy: previous?.managedBy,
    owner: hasReporter({ ttlSeconds, at: report.at, fromReporter }) ? undefined : previous?.owner,
    baremetal,
    available: available === false ? false : undefined,
    shared: shared || undefined,
    needsCleaning: needsCleaning || undefined,
    unreachablePools: report.unreachablePools?.length ? report.unreachablePools : undefined,
  };
}

function withoutCapabilities({ provider, inventory, children }: ProviderNode): ProviderNode {
  return { provider, inventory, children: children?.map(withoutCapabilities) };
}
