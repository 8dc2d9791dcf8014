import { applied, type CommandOf, type FleetChange, type ResultBody, refused } from '@berth/api';
import type { Steps } from '@berth/base';
import {
  AGENT_SOURCE,
  checkMetadataPatch,
  type Entity,
  type EntityId,
  type Owned,
  type Provider,
  reporterOf,
  type StateStore,
} from '@berth/state';
import { type CommandContext, dispatch } from '../commands/apply-command.ts';
import { type PluginNames, warningsAboutPolicy } from '../commands/policy.ts';
import { setTenant } from '../commands/tenants.ts';
import { applyCapabilities } from '../reports/apply-report.ts';
import { EarlyCapabilities } from '../reports/early-capabilities.ts';
import { applyInventory } from '../reports/inventory.ts';
import { MachineIdentities } from '../reports/machine-identities.ts';
import { type Change, Transaction } from '../transaction/transaction.ts';
import {
  findWorkloadUses,
  type WorkloadUses,
  whyAggregateIsInUse,
  whyMaintenanceHolds,
  whyProviderIsInUse,
  whyTenantIsInUse,
} from './removals.ts';

type FleetApply = Pick<CommandOf<'fleet.apply'>, 'owner' | 'adopt' | 'changes'>;

/** A change that is `skipped`, for that reason, concerns what is not a file's to change. It is no failure. */
export interface ChangeOutcome extends ResultBody {
  readonly skipped?: string;
  readonly isNew?: boolean;
}

/** Applies each change in turn, also after a failure, so that all failures are found. The caller undoes them. */
export function* applyFleetChanges(
  command: FleetApply,
  context: CommandContext,
  transaction: Transaction,
): Steps<ChangeOutcome[]> {
  const { changes } = command;
  const { fleet } = transaction;
  const needsUses = changes.some(({ type }) => type === 'aggregate.delete' || type === 'tenant.delete');
  const uses = needsUses ? yield* findWorkloadUses(fleet) : { aggregates: new Map(), tenants: new Map() };
  const outcomes: ChangeOutcome[] = [];
  for (const change of changes) {
    // Each key of the policy would rebuild every tree.
    if (change.type !== 'policy.set') yield* fleet.refreshInSteps();
    const skipped = whySkipped(change, command.owner, uses, transaction);
    outcomes.push(skipped ? { ...applied(), skipped } : yield* applyOwned(change, command, context, transaction));
    yield;
  }
  yield* fleet.refreshInSteps();
  // The warnings of the policy and of a tenant compare it with the fleet, so only those at the end count.
  for (const [index, change] of changes.entries()) {
    if (outcomes[index]?.status !== 'applied') continue;
    if (change.type === 'policy.set') outcomes[index] = applied(warningsAboutPolicy(change, fleet));
    if (change.type === 'tenant.set' && fleet.tenants.find(change.tenant)?.settings)
      outcomes[index] = setTenant({ type: change.type, tenant: change.tenant }, transaction);
    yield;
  }
  return outcomes;
}

/** Applies the changes to a copy of a cell's state, exactly as placement-state would. */
export function applyToCopy(command: FleetApply, plugins: PluginNames, copy: StateStore): Steps<ChangeOutcome[]> {
  const { time } = copy.fleet;
  const early = new EarlyCapabilities(copy, time);
  const machines = new MachineIdentities(copy.fleet);
  const onChange = (key: string, change: Change): void => {
    early.onChange(key, change, time);
    machines.onChange(change);
  };
  return applyFleetChanges(command, { plugins, early, machines }, new Transaction(copy, time, onChange, () => false));
}

function whySkipped(change: FleetChange, owner: string, uses: WorkloadUses, transaction: Transaction) {
  const { fleet, state } = transaction;
  const provider = 'provider' in change ? fleet.provider(change.provider) : undefined;
  const reporter = reporterOf(provider?.root?.report);
  const ifReported = reporter && `${reporter} says what it has`;
  if (change.type === 'provider.inventory') return provider?.report && ifReported;
  if (change.type === 'provider.capabilities') return change.source === AGENT_SOURCE ? ifReported : undefined;
  if (change.type === 'provider.set') return provider && whySettingIsSkipped(change, provider);
  if (!change.type.endsWith('.delete')) return undefined;
  if ((state.get(recordOf(change)) as Owned | undefined)?.owner !== owner) return `${owner} did not make it`;
  if (change.type === 'provider.delete') return whyProviderIsInUse(change.provider, fleet);
  if (change.type === 'aggregate.delete') return whyAggregateIsInUse(change.aggregate, uses, fleet);
  return change.type === 'tenant.delete' ? whyTenantIsInUse(change.tenant, uses, fleet) : undefined;
}

function whySettingIsSkipped(
  { status, machineId }: Extract<FleetChange, { type: 'provider.set' }>,
  { report, condition }: Provider,
): string | undefined {
  if (machineId && (report?.machineId ?? machineId) !== machineId)
    return `it is the machine ${report?.machineId}; "berth providers set --machine-id" accepts another`;
  if (!status) return undefined;
  const isOrdered = condition.status === 'draining' || condition.status === 'fenced';
  return isOrdered ? `it is ${condition.status}` : whyMaintenanceHolds(condition);
}

/** A provider, an aggregate or a tenant is the owner's only if the owner made it. A setting is once the owner set it. */
function* applyOwned(
  change: FleetChange,
  { owner, adopt }: FleetApply,
  context: CommandContext,
  transaction: Transaction,
): Steps<ChangeOutcome> {
  // A host's machine is set only once, so it needs no owner.
  if (change.type === 'provider.set' && change.machineId) return yield* applyChange(change, context, transaction);
  const id = recordOf(change);
  const before = transaction.state.get(id) as Owned | undefined;
  if (before?.owner !== undefined && before.owner !== owner && !adopt)
    return refused('conflict', `it belongs to the owner ${before.owner}, not to ${owner}`);
  const result = yield* applyChange(change, context, transaction);
  const after = transaction.state.get(id);
  if (result.status !== 'applied' || !after) return result;
  const isThing = after.type === 'provider' || after.type === 'aggregate' || after.type === 'tenant';
  const isOwned = after.type === 'condition' ? after.status : !isThing || !before || adopt || before.owner;
  const marks = {
    owner: isOwned ? owner : undefined,
    ...(after.type === 'provider' && { declared: true }),
  };
  transaction.putIfChanged({ ...after, ...marks } as Entity);
  return { ...result, isNew: !before };
}

function recordOf(change: FleetChange): EntityId {
  switch (change.type) {
    case 'provider.inventory':
    case 'provider.delete':
      return { type: 'provider', provider: change.provider };
    case 'provider.capabilities':
      return { type: 'capabilities', provider: change.provider, source: change.source };
    case 'provider.set':
      return { type: change.status ? 'condition' : 'capabilities', provider: change.provider, source: null };
    case 'aggregate.set':
    case 'aggregate.delete':
      return { type: 'aggregate', aggregate: change.aggregate };
    case 'tenant.set':
    case 'tenant.delete':
      return { type: 'tenant', tenant: change.tenant };
    case 'policy.set':
      return { type: 'policy' };
  }
}

function* applyChange(change: FleetChange, context: CommandContext, transaction: Transaction): Steps<ResultBody> {
  if (change.type === 'provider.inventory') return applyInventory(change, transaction);
  if (change.type === 'provider.capabilities') return applyCapabilities(change, context.early, transaction);
  // On its own, an `aggregate.set` ignores an invalid value. Here that could leave its members unrestricted.
  const errors = change.type === 'aggregate.set' ? checkMetadataPatch(change.metadata ?? {}, {}).errors : [];
  if (errors.length > 0) return { status: 'invalid', reason: { code: 'invalid', message: errors.join('; ') } };
  // Only a drain and an adoption need the command's id.
  return yield* dispatch(change, '', context, transaction);
}
