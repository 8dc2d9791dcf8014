// Works out the commands that make a cell match the files. Whether they may be applied is for placement-state to say.
import { DEFAULT_POLICY, type FleetChangeInput, isObject, LIMITS } from '@berth/api';
import { ownsMembership } from '@berth/openstack/ownership';
import type { Fleet, PolicyEntity, TenantEntity } from '@berth/state';
import type { DesiredFleet, Remark } from './desired-fleet.ts';
import { changedFields, patchOf, policySettingsOf, providersWithRecords, withoutEmpty } from './fleet-settings.ts';
import { planAggregates } from './plan-aggregates.ts';
import { domainsSpeltAlike, planProviders, planSettings, possibleRenames } from './plan-providers.ts';
import { ifNeeded, type PlannedChange, type PlannedMessage, type PlanOptions } from './planned-change.ts';

export interface Plan {
  readonly changes: PlannedChange[];
  readonly errors: Remark[];
  readonly warnings: Remark[];
  /** The providers, aggregates and tenants that the owner has made, and how many of them the files don't list. */
  readonly made: number;
  readonly unlisted: number;
}

export function planChanges(desired: DesiredFleet, fleet: Fleet, options: PlanOptions): Plan {
  const [errors, warnings]: [Remark[], Remark[]] = [[], domainsSpeltAlike(desired)];
  const made = madeBy(options.owner, fleet);
  const listed = { provider: desired.providers, aggregate: desired.aggregates, tenant: desired.tenants, policy: null };
  const unlisted = made.filter(({ kind, name = '' }) => !listed[kind]?.has(name));
  const changes = [
    ...planPolicy(desired, fleet, options),
    ...planProviders(desired, fleet, options, warnings),
    ...planAggregates(desired, fleet, options, errors),
    ...planTenants(desired, fleet, options),
    ...(options.prune ? planPrune(unlisted, desired, fleet, options, warnings) : []),
  ];
  for (const warning of possibleRenames(unlisted, desired, fleet)) warnings.push(warning);
  return { changes, errors, warnings, made: made.length, unlisted: unlisted.length };
}

/** Each key is a change of its own, so that an error names its line. */
function planPolicy({ policy }: DesiredFleet, fleet: Fleet, options: PlanOptions): PlannedChange[] {
  if (!policy) return [];
  const entity = (fleet.providerEntity({ type: 'policy' }) as PolicyEntity | undefined) ?? options;
  const present = new Map(Object.entries(fleet.settings));
  return [...new Set([...policy.value.keys(), ...present.keys()])].flatMap((key) => {
    const { where, value } = policy.value.get(key) ?? { where: policy.where };
    const from = present.get(key);
    // A key without a default, such as spare, is on or off as a whole.
    const isSwitched = !(key in DEFAULT_POLICY) && (from === undefined) !== ((value ?? undefined) === undefined);
    const fields = isSwitched ? [{ path: [key], from, to: value ?? undefined }] : changedFields(from, value, [key]);
    // Such a key is cleared first, or its value would be merged with the present one.
    const whole = isObject(from) && isObject(value) ? [null, value] : [value ?? null];
    const values = key in DEFAULT_POLICY ? [patchOf(fields)[key]] : whole;
    const messages = values.map(
      (each): PlannedMessage => ({ phase: 'policy', message: { type: 'policy.set', policy: { [key]: each } } }),
    );
    return ifNeeded({ kind: 'policy', where, fields, messages }, entity, options);
  });
}

export function tenantSettingsOf({
  parent,
  quota,
  limit,
  weight,
}: Partial<Record<keyof TenantEntity, unknown>>): object {
  return withoutEmpty({ parent, quota, limit, weight: weight === 1 ? undefined : weight });
}

function planTenants({ tenants }: DesiredFleet, fleet: Fleet, options: PlanOptions): PlannedChange[] {
  const presentOf = (name: string): TenantEntity | undefined => fleet.tenants.find(name)?.settings;
  const depthOf = (name: string | null | undefined, depth = 0): number =>
    !name || depth > LIMITS.tenantLevels
      ? depth
      : depthOf((tenants.get(name)?.value ?? presentOf(name))?.parent, depth + 1);
  return [...tenants].flatMap(([tenant, { where, value }]) => {
    const present = presentOf(tenant);
    const fields = changedFields(present && tenantSettingsOf(present), tenantSettingsOf(value));
    const rank = depthOf(tenant);
    const messages: PlannedMessage[] = [
      { phase: 'tenants', rank, message: { type: 'tenant.set', tenant, ...patchOf(fields) } },
    ];
    // It first leaves its old parent. In a cycle no tenant comes first, so each is made before any gets its parent.
    if (present ? present.parent && value.parent && present.parent !== value.parent : rank > LIMITS.tenantLevels)
      messages.push({ phase: 'free names', message: { type: 'tenant.set', tenant, parent: null } });
    return ifNeeded({ kind: 'tenant', name: tenant, where, fields, messages }, present, options);
  });
}

/** Returns the removal of each. */
function madeBy(owner: string, fleet: Fleet): PlannedChange[] {
  const removals: PlannedChange[] = [];
  const add = (kind: 'provider' | 'aggregate' | 'tenant', name: string, rank?: number): void => {
    const message = { type: `${kind}.delete`, [kind]: name } as unknown as FleetChangeInput;
    removals.push({
      action: 'remove',
      kind,
      name,
      fields: [],
      messages: [{ phase: `remove ${kind}s`, rank, message }],
    });
  };
  for (const trees of [fleet.hosts, fleet.pools])
    for (const { name, report } of trees.values()) if (report.owner === owner) add('provider', name);
  for (const { name, entity, members } of fleet.aggregates.values())
    if (entity?.owner === owner && ![...members].some((member) => ownsMembership(name, member.name, fleet)))
      add('aggregate', name);
  for (const { settings, lineage } of fleet.tenants.set)
    if (settings?.owner === owner) add('tenant', settings.tenant, -lineage.length);
  return removals;
}

/** Of a provider that the owner did not make, only the owner's settings go. */
function planPrune(
  unlisted: readonly PlannedChange[],
  desired: DesiredFleet,
  fleet: Fleet,
  options: PlanOptions,
  warnings: Remark[],
): PlannedChange[] {
  const members = new Map([...desired.aggregates.values()].flatMap((each) => [...each.members]));
  const removals = unlisted.filter(({ kind, name = '' }) => {
    const where = kind === 'provider' ? members.get(name) : undefined;
    if (where) warnings.push({ where, message: `provider ${name} stays, as it is still listed as a member` });
    return !where;
  });
  const { owner } = (fleet.providerEntity({ type: 'policy' }) ?? {}) as Partial<PolicyEntity>;
  if (!desired.policy && owner === options.owner && Object.keys(policySettingsOf(fleet)).length > 0)
    warnings.push({ message: 'the policy stays, as no file has one; {type: policy.set, policy: {}} resets it' });
  const settings = providersWithRecords(fleet).flatMap(({ name, root }) =>
    desired.providers.has(name) || root?.report?.owner === options.owner
      ? []
      : planSettings(name, {}, false, fleet, options),
  );
  return [...removals, ...settings];
}
