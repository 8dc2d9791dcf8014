import type { FleetChangeInput } from '@berth/api';
import { AGENT_SOURCE, type Fleet, hasReporter } from '@berth/state';
import type { DesiredFleet, DesiredProvider, Located, Remark } from './desired-fleet.ts';
import {
  changedFields,
  changedTreeFields,
  type NodeSettings,
  nodesOf,
  presentTreeOf,
  sortedSet,
  type TreeSettings,
  treeSettingsOf,
} from './fleet-settings.ts';
import { ifNeeded, type PlannedChange, type PlanOptions } from './planned-change.ts';

export function planProviders(
  desired: DesiredFleet,
  fleet: Fleet,
  options: PlanOptions,
  warnings: Remark[],
): PlannedChange[] {
  const changes: PlannedChange[] = [];
  const inTrees = new Set<string>();
  for (const { tree: report } of desired.providers.values()) {
    const tree = report && desiredTreeOf(report, desired, fleet);
    if (!report || !tree) continue;
    for (const { provider } of nodesOf(tree)) inTrees.add(provider);
    changes.push(...planTree({ where: report.where, value: tree }, fleet, options));
  }
  for (const [name, provider] of desired.providers) {
    if (!inTrees.has(name) && !fleet.provider(name)?.root)
      warnings.push({ where: provider.where, message: `provider ${name}: it has no size, and has not reported yet` });
    changes.push(...planSettings(name, provider, inTrees.has(name), fleet, options));
  }
  return changes;
}

/** An inventory without any size changes only the fields that it gives, and adds no provider. */
function desiredTreeOf(
  { value: report }: NonNullable<DesiredProvider['tree']>,
  { providers }: DesiredFleet,
  fleet: Fleet,
): TreeSettings | undefined {
  const hasSize = report.inventory ?? report.children ?? report.baremetal;
  const present = fleet.provider(report.provider)?.report;
  if (!hasSize && !present) return undefined;
  const merged = hasSize ? report : { ...present, ...report, topology: { ...present?.topology, ...report.topology } };
  return treeSettingsOf(merged, ({ provider }) => {
    const given = providers.get(provider)?.capabilities.get(AGENT_SOURCE)?.value;
    return given ?? (hasSize ? [] : fleet.provider(provider)?.capabilitiesBySource.get(AGENT_SOURCE));
  });
}

function planTree({ where, value: tree }: Located<TreeSettings>, fleet: Fleet, options: PlanOptions): PlannedChange[] {
  const name = tree.provider;
  const [report, present] = [fleet.provider(name)?.report, presentTreeOf(name, fleet)];
  // placement-state skips a host that has a reporter. That is worth a remark only where the file says otherwise.
  const isReported = hasReporter(report);
  const fields = changedTreeFields(present, tree).filter(({ to }) => !isReported || to !== undefined);
  if (isReported && fields.length === 0) return [];
  const names = new Set(nodesOf(tree).map(({ provider }) => provider));
  const losesChildren = present && nodesOf(present).some(({ provider }) => !names.has(provider));
  // A node without capabilities would keep those that it has.
  const complete = (node: NodeSettings): NodeSettings => ({
    ...node,
    capabilities: node.capabilities ?? (fleet.provider(node.provider) && []),
    children: node.children?.map(complete),
  });
  const message: FleetChangeInput = { type: 'provider.inventory', ...complete(tree) };
  const messages = [{ phase: losesChildren ? 'free names' : 'providers', message } as const];
  return ifNeeded({ kind: 'provider', name, where, fields, messages }, report, options);
}

/** A status or a list of capabilities that the files don't give goes back to its default only if the owner set it. */
export function planSettings(
  name: string,
  desired: Partial<DesiredProvider>,
  isInTree: boolean,
  fleet: Fleet,
  options: PlanOptions,
): PlannedChange[] {
  const { condition, capabilityRecords = [], root } = fleet.provider(name) ?? {};
  const changes: PlannedChange[] = [];
  const plan = (
    where: string | undefined,
    field: string,
    from: unknown,
    to: unknown,
    message: FleetChangeInput,
    present?: { owner?: string },
  ): void => {
    const fields = changedFields(from, to, [field]);
    const messages = [{ phase: 'provider settings', message } as const];
    changes.push(...ifNeeded({ kind: 'provider', name, where, fields, messages }, present ?? options, options));
  };
  const status = desired.status?.value ?? (condition?.owner === options.owner ? 'enabled' : undefined);
  if (status) {
    // Whether a new host starts as disabled depends on the policy.
    const from = root ? (condition?.status ?? 'enabled') : undefined;
    const message = { type: 'provider.set', provider: name, status } as const;
    plan(
      (desired.status ?? desired).where,
      'status',
      from,
      status,
      message,
      from === 'disabled' ? condition : undefined,
    );
  }
  const owned = capabilityRecords.filter(({ owner }) => owner === options.owner).map(({ source }) => source);
  for (const source of new Set([...(desired.capabilities?.keys() ?? []), ...owned])) {
    if (source === AGENT_SOURCE && isInTree) continue;
    const given = desired.capabilities?.get(source);
    const present = capabilityRecords.find((record) => record.source === source);
    const fields = { provider: name, capabilities: sortedSet(given?.value) };
    const message: FleetChangeInput =
      source === null ? { type: 'provider.set', ...fields } : { type: 'provider.capabilities', source, ...fields };
    const field = source === null ? 'operator capabilities' : `capabilities from ${source}`;
    plan((given ?? desired).where, field, present?.capabilities ?? [], fields.capabilities, message, present);
  }
  return changes;
}
