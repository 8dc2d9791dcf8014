import { applied, type CommandOf, formatCount, isName, type ResultBody, refused } from '@berth/api';
import { type Fleet, type Provider, providerNamesIn, type Tree } from '@berth/state';
import { poolKeyOf } from '../lifecycle/pending-stops.ts';
import { removeProviderRecords } from '../reports/provider-records.ts';
import { unknownProvider } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { NewNames } from './new-names.ts';

/** Gives a host or a pool another name, in every record that has it. Claim ids stay, so no agent restarts anything. */
export function renameProvider({ provider, to }: CommandOf<'provider.rename'>, transaction: Transaction): ResultBody {
  const { fleet } = transaction;
  const tree = fleet.provider(provider)?.tree;
  if (!tree) return unknownProvider(provider);
  if (tree.name !== provider) return refused('conflict', `${provider} is part of ${tree.name}, whose reports name it`);
  const names = newNamesIn(tree, to, fleet);
  const refusal = checkNames(names, tree, fleet);
  if (refusal) return refusal;
  const count = applyNewNames(provider, names, transaction);
  return applied(
    count > 0 ? [`the new name replaces the old in the hosts or near of ${formatCount(count, 'workload')}`] : [],
  );
}

/** Renames some providers of the tree that `member` is in. Returns the number of definitions that named one. */
export function applyNewNames(member: string, names: ReadonlyMap<string, string>, transaction: Transaction): number {
  const { fleet } = transaction;
  const tree = fleet.provider(member)?.tree as Tree;
  const renamed = new NewNames(names);
  const former = [...names.keys()].flatMap((name) => fleet.provider(name) ?? []);
  const consumers = [...tree.root.instances, ...fleet.irregularInstances(), ...fleet.waits()];
  const naming = [...fleet.instancesWhere((definition) => renamed.areIn(definition)), ...fleet.waits()];
  const workloads = [...new Set(naming.map(({ workload }) => workload))]
    .flatMap((key) => fleet.workload(key)?.entity ?? [])
    .filter(({ definition }) => renamed.areIn(definition));

  transaction.put(renamed.inReport(tree.report));
  for (const each of former) moveRecords(each, renamed.of(each.name), transaction);
  for (const consumer of consumers) transaction.putIfChanged(renamed.inConsumer(consumer));
  for (const rebalance of fleet.rebalances.active)
    for (const step of fleet.rebalances.stepsOf(rebalance)) transaction.putIfChanged(renamed.inStep(step));
  for (const entity of workloads) transaction.updateDefinition(entity, renamed.inDefinition(entity.definition));
  if (names.has(tree.name)) transaction.remove(tree.report);
  if (tree.report.shared) renamePoolOnHosts(tree.name, renamed.of(tree.name), transaction);
  return workloads.length;
}

/** A child whose name starts with its host's and a slash follows it, as the reporter's next report will have it. */
function newNamesIn(tree: Tree, to: string, fleet: Fleet): Map<string, string> {
  const { name, report } = tree;
  const { vanished = [], formerProviders = [] } = report;
  const gone = [...vanished, ...formerProviders.map(({ provider }) => provider)];
  return new Map(
    [...providerNamesIn(report), ...gone.filter((each) => !fleet.provider(each)?.root)]
      .filter((each) => each === name || each.startsWith(`${name}/`))
      .map((each) => [each, to + each.slice(name.length)]),
  );
}

function checkNames(names: ReadonlyMap<string, string>, tree: Tree, fleet: Fleet): ResultBody | undefined {
  for (const [former, name] of names) {
    if (!isName(name)) return refused('conflict', `the new name of ${former} would have more than 255 characters`);
    const owner = names.has(name) ? tree.name : fleet.provider(name)?.root?.name;
    if (owner === undefined) continue;
    const what = owner === name ? 'exists; delete or rename it first' : `is already part of ${owner}`;
    return refused('conflict', `${name} ${what}`);
  }
  return undefined;
}

/** Capabilities and memberships that were given to the new name beforehand are kept beside the provider's own. */
function moveRecords(from: Provider, provider: string, transaction: Transaction): void {
  const { condition, hasCondition, load, capabilityRecords, aggregates } = from;
  const early = transaction.fleet.provider(provider)?.capabilitiesBySource;
  const identity = transaction.fleet.externalNames.identities.get(from.name);
  removeProviderRecords(from, transaction);
  if (identity) transaction.put({ ...identity, provider });
  if (hasCondition) transaction.put({ ...condition, provider });
  else transaction.remove({ type: 'condition', provider });
  if (load) transaction.put({ ...load, provider });
  for (const record of capabilityRecords) {
    const capabilities = [...new Set([...record.capabilities, ...(early?.get(record.source) ?? [])])].sort();
    transaction.put({ ...record, provider, capabilities });
  }
  for (const { name } of aggregates) transaction.put({ type: 'membership', aggregate: name, provider });
}

function renamePoolOnHosts(from: string, to: string, transaction: Transaction): void {
  const [fromKey, toKey] = [poolKeyOf(from), poolKeyOf(to)];
  for (const { name, report, root } of [...transaction.fleet.hosts.values()]) {
    const { unreachablePools } = report;
    if (unreachablePools?.includes(from))
      transaction.put({ ...report, unreachablePools: unreachablePools.map((pool) => (pool === from ? to : pool)) });
    const stopping = root.condition.stopping?.map((stop) => ({
      ...stop,
      blocks: stop.blocks.map((key) => (key === fromKey ? toKey : key)),
    }));
    if (stopping) transaction.patchCondition(name, { stopping });
  }
}
