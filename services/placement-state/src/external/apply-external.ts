import {
  applied,
  type CommandOf,
  type ExternalProviderChange,
  formatCount,
  type ResultBody,
  refused,
} from '@berth/api';
import { type ExternalPlan, planExternalChange, reasonForProblem } from '@berth/state';
import { setStatus } from '../commands/providers.ts';
import { applyNewNames } from '../commands/rename.ts';
import { applyNewProviderPolicy } from '../reports/inventory.ts';
import { forgetVanished, removeProviderRecords } from '../reports/provider-records.ts';
import { NOT_DOWN } from '../timers/flapping.ts';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';
import { regroupWorkload, setWorkload } from './workloads.ts';

type Command = CommandOf<'external.apply'>;

/** Records what another scheduler has decided, either completely or not at all. */
export function applyExternal(command: Command, id: string, takenAt: number, transaction: Transaction): ResultBody {
  const { fleet, time } = transaction;
  const { providers = [], workloads = [], declare = [], undeclare = [], timeoutSeconds } = command;
  if (timeoutSeconds !== undefined && time - takenAt > timeoutSeconds * 1000)
    return refused('expired', `the command lay unread for more than ${formatCount(timeoutSeconds, 'second')}`);
  const plan = planExternalChange(command, fleet);
  if ('kind' in plan) return { status: 'refused', reason: reasonForProblem(plan) };

  replaceTrees(plan, transaction);
  for (const change of providers) changeProvider(change, command, id, transaction);
  for (const change of workloads) setWorkload(change, command, id, transaction);
  for (const workload of plan.regrouped) regroupWorkload(workload, transaction);
  for (const { provider, rename } of providers)
    if (rename !== undefined) applyNewNames(provider, new Map([[provider, rename]]), transaction);
  for (const declaration of undeclare) transaction.remove({ type: 'declaration', ...declaration });
  for (const declaration of declare) transaction.putIfChanged({ type: 'declaration', ...declaration });
  return applied();
}

function replaceTrees({ before, after }: ExternalPlan, transaction: Transaction): void {
  for (const report of after) {
    const isNew = !transaction.fleet.provider(report.provider)?.root;
    transaction.putIfChanged(report);
    if (isNew) applyNewProviderPolicy(report, transaction);
  }
  const roots = new Set(after.map(({ provider }) => provider));
  for (const report of before.filter(({ provider }) => !roots.has(provider))) {
    transaction.remove(report);
    // Only a root sends heartbeats.
    transaction.remove({ type: 'load', provider: report.provider });
    transaction.patchCondition(report.provider, NOT_DOWN);
    forgetVanished(report.vanished ?? [], transaction);
  }
}

function changeProvider(
  change: ExternalProviderChange,
  { managedBy, by }: Command,
  id: string,
  transaction: Transaction,
): void {
  const { fleet } = transaction;
  const { provider: name, uuid, ifGeneration, addToGeneration = 0, capabilities, disabled } = change;
  const provider = fleet.provider(name);
  if (change.delete || !provider) {
    if (provider) removeProviderRecords(provider, transaction);
    transaction.remove({ type: 'identity', provider: name });
    return;
  }
  const present = ifGeneration === null ? 0 : (fleet.externalNames.identities.get(name)?.generation ?? 0);
  transaction.putIfChanged({ type: 'identity', provider: name, uuid, generation: present + addToGeneration });
  if (capabilities) setCapabilities(name, managedBy, capabilities, transaction);
  changeMemberships(change, transaction);
  const { status = 'enabled', order } = provider.condition;
  const reason = `disabled in ${managedBy}`;
  if (disabled ? status === 'enabled' : disabled === false && status === 'disabled' && order?.reason === reason)
    setStatus([provider], { status: disabled ? 'disabled' : 'enabled', reason, by }, id, transaction);
}

/** An aggregate that has only members comes with the first of them, and goes with the last. */
function changeMemberships(
  { provider, addAggregates = [], removeAggregates = [] }: ExternalProviderChange,
  transaction: Transaction,
): void {
  const { aggregates } = transaction.fleet;
  for (const aggregate of removeAggregates) {
    transaction.remove({ type: 'membership', aggregate, provider });
    const { entity, members } = aggregates.get(aggregate) ?? {};
    const hasSettings = entity?.owner ?? entity?.capabilities[0] ?? Object.keys(entity?.metadata ?? {})[0];
    if (entity && members?.size === 0 && !hasSettings) transaction.remove(entity);
  }
  for (const aggregate of addAggregates) {
    if (!aggregates.get(aggregate)?.entity)
      transaction.put({ type: 'aggregate', aggregate, metadata: {}, capabilities: [] });
    transaction.putIfChanged({ type: 'membership', aggregate, provider });
  }
}
