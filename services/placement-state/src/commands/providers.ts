import {
  applied,
  type CommandOf,
  formatCount,
  formatList,
  type ProviderStatus,
  type ResultBody,
  refused,
} from '@berth/api';
import { isInUse, type Provider } from '@berth/state';
import { startDrain } from '../lifecycle/drains.ts';
import { evacuate } from '../lifecycle/evictions.ts';
import { checkMaintenance, recordMaintenance } from '../lifecycle/maintenance.ts';
import type { EarlyCapabilities } from '../reports/early-capabilities.ts';
import { clearHostFailures } from '../reports/host-failures.ts';
import type { MachineIdentities } from '../reports/machine-identities.ts';
import { forgetVanished, removeProviderRecords } from '../reports/provider-records.ts';
import { unknownProvider } from '../transaction/results.ts';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';
import { editInventory, warningsAboutZone } from './edit-inventory.ts';

export function setProvider(
  command: CommandOf<'provider.set'>,
  id: string,
  early: EarlyCapabilities,
  machines: MachineIdentities,
  transaction: Transaction,
): ResultBody {
  const { fleet } = transaction;
  const {
    provider,
    providers = provider === undefined ? [] : [provider],
    status,
    capabilities,
    machineId,
    maintenance,
  } = command;
  const names = [...new Set(providers)];
  const isEdit = Boolean(command.inventory ?? command.topology);
  const unreported = names.filter((name) => !fleet.provider(name)?.root);
  // Capabilities may be set before the inventory arrives, but a status for an unknown name is probably a typo.
  if (unreported.length > 0 && (status || machineId !== undefined || maintenance || isEdit || !capabilities))
    return unknownProvider(formatList(unreported, 'or'));
  const reports = capabilities ? unreported.map((name) => ({ provider: name, source: null, capabilities })) : [];
  const known = names.flatMap((name) => fleet.provider(name) ?? []);
  const refusal =
    checkStatuses(known, command.ifStatus) ??
    checkMachineId(known, machineId, machines) ??
    known.map((each) => checkMaintenance(command, each, transaction.time)).find(Boolean) ??
    early.admit(reports, transaction) ??
    // It comes last, as it makes its change unless it refuses.
    (isEdit ? editInventory(known[0] as Provider, command, transaction) : undefined);
  if (refusal) return refusal;
  if (machineId !== undefined) for (const each of known) setMachine(each, machineId ?? undefined, transaction);
  for (const each of known) recordMaintenance(command, each, transaction);
  if (status) setStatus(known, command, id, transaction);
  if (capabilities) for (const name of names) setCapabilities(name, null, capabilities, transaction);
  if (isEdit) return applied(warningsAboutZone(known[0] as Provider, command));
  return applied(unreported.length > 0 ? [`no inventory has been reported yet for ${formatList(unreported)}`] : []);
}

function checkStatuses(
  providers: readonly Provider[],
  allowed: readonly ProviderStatus[] | undefined,
): ResultBody | undefined {
  const others = providers.flatMap(({ name, condition: { status = 'enabled' } }) =>
    allowed && !allowed.includes(status) ? `${name} is ${status}` : [],
  );
  return others.length > 0 ? refused('conflict', `${formatList(others)} by now, so nothing was changed`) : undefined;
}

function checkMachineId(
  providers: readonly Provider[],
  machineId: string | null | undefined,
  machines: MachineIdentities,
): ResultBody | undefined {
  if (machineId === undefined) return undefined;
  const other = providers.find(({ report }) => !report || report.shared);
  if (other) return refused('conflict', `${other.name} is not a host, so it has no machineId`);
  const owner = machineId === null ? undefined : machines.hostOf(machineId);
  if (owner === undefined || owner === providers[0]?.name || providers.every(isKnownByAgent)) return undefined;
  return refused(
    'conflict',
    `${machineId} is the machine of ${owner}; rename or delete that host, or clear its machineId`,
  );
}

function setMachine(host: Provider, machineId: string | undefined, transaction: Transaction): void {
  const { name, report } = host;
  const isForAgent = isKnownByAgent(host);
  transaction.patchCondition(name, { agentMachineId: isForAgent ? machineId : undefined });
  if (report) transaction.putIfChanged({ ...report, machineId: isForAgent ? undefined : machineId, at: undefined });
}

function isKnownByAgent({ report, condition }: Provider): boolean {
  return report?.machineId === undefined && condition.agentMachineId !== undefined;
}

/** A repeat of the present status keeps its time and, unless it gives another, its reason. */
export function setStatus(
  providers: readonly Provider[],
  { status, reason, by, deadlineSeconds }: Omit<CommandOf<'provider.set'>, 'type'>,
  id: string,
  transaction: Transaction,
): void {
  for (const provider of providers) {
    const { name, condition } = provider;
    const earlier = status === condition.status ? condition.order : undefined;
    const order = { since: earlier?.since ?? transaction.time, by, reason: reason ?? earlier?.reason };
    const drain = status === 'draining' ? condition.drain : undefined;
    const fields = status === 'enabled' ? { status: undefined, order: undefined } : { status, order };
    transaction.patchCondition(name, { ...fields, owner: undefined, drain });
    if (status === 'enabled') clearHostFailures(name, transaction);
    else if (status === 'draining') startDrain(provider, id, deadlineSeconds, transaction);
  }
  if (status === 'fenced') evacuate(providers, 'was fenced', transaction);
}

/** Deletes a root with all the records of its tree, or the records of a name that has never reported an inventory. */
export function deleteProvider(command: CommandOf<'provider.delete'>, transaction: Transaction): ResultBody {
  const provider = transaction.fleet.provider(command.provider);
  if (!provider) return unknownProvider(command.provider);
  const { name, tree, occupants, condition } = provider;
  if (tree && tree.root !== provider) {
    const code = provider.used.size > 0 ? 'in-use' : 'conflict';
    return refused(
      code,
      `${name} is part of ${tree.name}, and goes when ${tree.name} reports its inventory without it`,
    );
  }
  if (tree && isInUse(tree)) {
    return refused(
      'in-use',
      `${name} still holds ${occupants > 0 ? formatCount(occupants, 'instance') : 'allocations'}`,
    );
  }
  for (const member of tree?.providers ?? [provider]) removeProviderRecords(member, transaction);
  if (tree) transaction.remove(tree.report);
  forgetVanished(tree?.report.vanished ?? [], transaction);
  return applied(condition.cleaning ? [`${name} had not been cleaned since claim ${condition.cleaning}`] : []);
}
