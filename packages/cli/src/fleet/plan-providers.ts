import { canonicalJson, type FleetChangeInput } from '@berth/api';
import { groupBy, sortedSet } from '@berth/base';
import { ownsCapabilities, ownsStatus } from '@berth/openstack/ownership';
import { AGENT_SOURCE, type Fleet, hasReporter } from '@berth/state';
import type { DesiredFleet, DesiredProvider, Located, Remark } from './desired-fleet.ts';
import {
  changedFields,
  changedTreeFields,
  type NodeSettings,
  nodesOf,
  presentTreeOf,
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

/** The racks a1 and A1 are two, so a rule that keeps instances apart would put them in what is really one. */
export function domainsSpeltAlike({ providers }: DesiredFleet): Remark[] {
  const places = [...providers.values()].flatMap(({ tree }) =>
    Object.entries(tree?.value.topology ?? {}).map(([level, domain]) => ({ level, domain, where: tree?.where })),
  );
  const alike = groupBy(places, ({ level, domain }) => `${level}\n${domain.trim().toLowerCase()}`);
  return [...alike.values()].flatMap(([first, ...others]) => {
    const other = others.find(({ domain }) => domain !== first?.domain);
    if (!first || !other) return [];
    const { level, domain, where } = other;
    return { where, message: `${level} ${domain} counts as another than ${level} ${first.domain}, at ${first.where}` };
  });
}

/** After a rename in only the files or only the cell, an apply would add the same machine a second time. */
export function possibleRenames(unlisted: readonly PlannedChange[], desired: DesiredFleet, fleet: Fleet): Remark[] {
  const keyOf = ({ inventory, topology, baremetal }: TreeSettings): string =>
    canonicalJson({ inventory, topology, baremetal });
  const trees = unlisted.flatMap(({ kind, name = '' }) => (kind === 'provider' && presentTreeOf(name, fleet)) || []);
  const unlistedByKey = groupBy(trees, keyOf);
  return [...desired.providers].flatMap(([name, { tree: report }]) => {
    const tree = report && !fleet.provider(name)?.root && desiredTreeOf(report, desired, fleet);
    const other = tree && unlistedByKey.get(keyOf(tree))?.shift()?.provider;
    if (!other) return [];
    const advice = 'if they are one machine, give it one name with "berth providers rename", or in the files';
    return {
      where: report.where,
      message: `provider ${name} is new, and like ${other}, which is not listed; ${advice}`,
    };
  });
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
  const { condition, capabilityRecords = [], root, report } = fleet.provider(name) ?? {};
  const changes: PlannedChange[] = [];
  const plan = (
    where: string | undefined,
    from: object,
    to: object,
    message: FleetChangeInput,
    present?: { owner?: string },
  ): void => {
    const fields = changedFields(from, to);
    const messages = [{ phase: 'provider settings', message } as const];
    changes.push(...ifNeeded({ kind: 'provider', name, where, fields, messages }, present ?? options, options));
  };
  const status = desired.status?.value ?? (condition?.owner === options.owner ? 'enabled' : undefined);
  if (status && !ownsStatus(fleet.provider(name), fleet)) {
    // Whether a new host starts as disabled depends on the policy.
    const from = root ? (condition?.status ?? 'enabled') : undefined;
    const { where, reason } = desired.status ?? { where: desired.where };
    // The cell keeps a reason only for a provider that is not enabled, and until it gets another.
    const isKept = reason !== undefined && status === 'disabled';
    plan(
      where,
      { status: from, reason: isKept ? condition?.order?.reason : undefined },
      { status, reason: isKept ? reason : undefined },
      { type: 'provider.set', provider: name, status, reason },
      from === 'disabled' ? condition : undefined,
    );
  }
  if (desired.machineId) {
    const { where, value: machineId } = desired.machineId;
    plan(where, { machineId: report?.machineId }, { machineId }, { type: 'provider.set', provider: name, machineId });
  }
  const owned = capabilityRecords.filter(({ owner }) => owner === options.owner).map(({ source }) => source);
  for (const source of new Set([...(desired.capabilities?.keys() ?? []), ...owned])) {
    if ((source === AGENT_SOURCE && isInTree) || ownsCapabilities(source, name, fleet)) continue;
    const given = desired.capabilities?.get(source);
    const present = capabilityRecords.find((record) => record.source === source);
    const fields = { provider: name, capabilities: sortedSet(given?.value) };
    const message: FleetChangeInput =
      source === null ? { type: 'provider.set', ...fields } : { type: 'provider.capabilities', source, ...fields };
    const field = source === null ? 'operator capabilities' : `capabilities from ${source}`;
    const [from, to] = [{ [field]: present?.capabilities ?? [] }, { [field]: fields.capabilities }];
    plan((given ?? desired).where, from, to, message, present);
  }
  return changes;
}
