import { z } from 'zod';
import { checkDefinition, definitionFields } from './definition.ts';
import { externalApply } from './external.ts';
import {
  allocations,
  amount,
  capability,
  type DeepReadonly,
  dictionary,
  envelope,
  findDuplicate,
  hasItems,
  ifExists,
  ifNew,
  list,
  name,
  numberIn,
  object,
  resourceClass,
  seconds,
  tooLarge,
  wholeNumber,
} from './fields.ts';
import { jsonBytes } from './json.ts';
import { LIMITS } from './limits.ts';
import { policyPatch } from './policy.ts';
import { inventoryPatch, reportSchemas } from './reports.ts';
import { formatList } from './text.ts';

const metadataValue = z.union([z.string(), z.number(), z.boolean()], 'must be text, a number or a boolean');
export const metadataSchema = dictionary(name, metadataValue);
export type Metadata = DeepReadonly<z.output<typeof metadataSchema>>;

const aggregateSet = object({
  type: z.literal('aggregate.set'),
  ...envelope,
  aggregate: name,
  ifExists,
  ifNew,
  providers: list(name).optional(),
  addProviders: list(name).optional(),
  removeProviders: list(name).optional(),
  metadata: dictionary(name, metadataValue.nullable()).optional(),
  capabilities: list(capability).optional(),
})
  .refine(
    ({ providers, addProviders, removeProviders }) => !(providers && (addProviders || removeProviders)),
    'give either providers, or addProviders and removeProviders',
  )
  .refine(
    ({ addProviders, removeProviders }) =>
      findDuplicate([...new Set(addProviders), ...new Set(removeProviders)]) === undefined,
    'a provider is in both addProviders and removeProviders',
  );

/** `fenced` means that the provider is known to be off, so its instances are evicted. */
export const providerStatus = z.enum(['enabled', 'disabled', 'draining', 'fenced']);
export type ProviderStatus = z.output<typeof providerStatus>;

/** In a run of `berth maintain`, a host goes from `pending` to `done`. In the steps between, the run holds it. */
export const maintenanceStep = z.enum(['pending', 'draining', 'running', 'checking', 'failed', 'done']);
export type MaintenanceStep = z.output<typeof maintenanceStep>;

export function isHeldStep(step: MaintenanceStep | undefined): boolean {
  return step !== undefined && step !== 'pending' && step !== 'done';
}

/** A runner keeps others from the hosts that it holds for this long after each of its commands. */
export const MAINTENANCE_LEASE_SECONDS = 15;

const maintenance = object({
  /** What the run does, such as a digest of its command. */
  run: name,
  step: maintenanceStep,
  runner: name.optional().describe('The process that carries it out.'),
  settleSeconds: seconds.optional().describe('How long after `checking` begins a report starts to count.'),
  release: z.literal(true).optional().describe('The runner stops, so another may go on at once.'),
});

const providerSet = object({
  type: z.literal('provider.set'),
  ...envelope,
  provider: name.optional(),
  providers: list(name, LIMITS.providers)
    .refine(hasItems, 'is empty')
    .optional()
    .describe('Instead of provider: several, which change together or not at all.'),
  status: providerStatus.optional(),
  ifStatus: list(providerStatus)
    .optional()
    .describe('It is refused with `conflict` unless each provider has one of these now.'),
  reason: name.optional().describe('Why it gets that status.'),
  deadlineSeconds: seconds.nullish().describe('What a drain has not moved by then is evicted. Null cancels that.'),
  maintenance: maintenance.nullish().describe('Its progress in a rolling maintenance. Null forgets that.'),
  capabilities: list(capability).optional(),
  machineId: name.nullish().describe('The machine that the host is from now on. With null, the next that reports.'),
  inventory: inventoryPatch
    .optional()
    .describe('Merged into that of a host or pool without a reporter. Null removes a class or a field.'),
  topology: dictionary(name, name.nullable()).optional().describe('Merged likewise. Null removes a level.'),
})
  .refine(
    ({ providers, inventory, topology }) => !(providers && (inventory || topology)),
    'an inventory or a topology is for one provider',
  )
  .refine(({ reason, status }) => reason === undefined || status, { path: ['reason'], error: 'needs a status' })
  .refine(({ deadlineSeconds, status }) => deadlineSeconds === undefined || status === 'draining', {
    path: ['deadlineSeconds'],
    error: 'needs the status draining',
  })
  .refine(({ machineId, providers = [] }) => !machineId || providers.length < 2, 'a machineId is for one host')
  .refine(({ provider, providers }) => provider !== undefined || providers, {
    path: ['provider'],
    error: 'is required',
  })
  .refine(({ provider, providers }) => provider === undefined || !providers, 'give either provider or providers')
  .refine(
    ({ providers = [], capabilities = [] }) => providers.length * jsonBytes(capabilities) <= LIMITS.messageBytes,
    tooLarge(`written out for each provider, the capabilities take more than ${LIMITS.messageBytes} bytes`),
  );

const providerRename = object({ type: z.literal('provider.rename'), ...envelope, provider: name, to: name }).refine(
  ({ provider, to }) => provider !== to,
  { path: ['to'], error: 'is its present name' },
);

const amountsPatch = dictionary(resourceClass, amount.nullable()).nullish();

/** A merge patch: a field or a class that is left out stays as it is, and null removes it. */
const tenantSet = object({
  type: z.literal('tenant.set'),
  ...envelope,
  tenant: name,
  ifExists,
  ifNew,
  parent: name.nullish(),
  quota: amountsPatch.describe('What it is guaranteed, by class.'),
  limit: amountsPatch.describe('What it and the tenants below it may never exceed, by class.'),
  weight: numberIn(1e-6, 1e9).nullish().describe('Its fair share, in relation to its siblings. By default 1.'),
});

const adoptedPlacement = object({ instance: amount, host: name, allocations }).refine(
  ({ allocations }) => Object.values(allocations).some((amounts) => Object.keys(amounts).length > 0),
  'allocations must hold an amount above 0',
);

const adopt = object({
  type: z.literal('workload.adopt'),
  ...envelope,
  workload: name,
  ...definitionFields,
  placements: list(z.compile(adoptedPlacement), LIMITS.count).refine(hasItems, 'is empty'),
})
  .refine(
    ({ placements }) => findDuplicate(placements.map(({ instance }) => instance)) === undefined,
    'placements number an instance twice',
  )
  .refine(
    ({ placements, count = placements.length }) => count === placements.length,
    'count is not the number of placements',
  )
  .superRefine(checkDefinition);

const settingSchemas = {
  'aggregate.set': aggregateSet,
  'aggregate.delete': object({ type: z.literal('aggregate.delete'), ...envelope, aggregate: name }),
  'provider.set': providerSet,
  'provider.rename': providerRename,
  'provider.delete': object({ type: z.literal('provider.delete'), ...envelope, provider: name }),
  'policy.set': object({ type: z.literal('policy.set'), ...envelope, policy: policyPatch }),
  'tenant.set': tenantSet,
  'tenant.delete': object({ type: z.literal('tenant.delete'), ...envelope, tenant: name }),
};

/** The status of a provider that is at rest. A drain or a fence is an action, which no file orders. */
const restingStatus = z.enum(['enabled', 'disabled'], 'must be enabled or disabled');

/** The fields of an inventory that make sense only from a running reporter. */
export const REPORTER_FIELDS = ['at', 'machineId', 'fromReporter', 'formerProviders'];

const fleetChange = z.discriminatedUnion('type', [
  reportSchemas['provider.inventory'].refine(
    (report) => !REPORTER_FIELDS.some((field) => field in report),
    `only a reporter sends ${formatList(REPORTER_FIELDS, 'or')}`,
  ),
  reportSchemas['provider.capabilities'],
  object({
    type: z.literal('provider.set'),
    provider: name,
    status: restingStatus.optional(),
    reason: name.optional(),
    capabilities: list(capability).optional(),
    machineId: name.optional().describe('It is skipped if the host is another machine.'),
  })
    .refine(({ reason, status }) => reason === undefined || status, { path: ['reason'], error: 'needs a status' })
    .refine(
      ({ status, capabilities, machineId }) => [status, capabilities, machineId].filter(Boolean).length === 1,
      'give one of status, capabilities and machineId',
    ),
  settingSchemas['provider.delete'],
  aggregateSet,
  settingSchemas['aggregate.delete'],
  tenantSet,
  settingSchemas['tenant.delete'],
  settingSchemas['policy.set'],
]);
export type FleetChange = z.output<typeof fleetChange>;
export type FleetChangeInput = z.input<typeof fleetChange>;

const fleetApply = object({
  type: z.literal('fleet.apply'),
  ...envelope,
  /** What it makes is recorded under this name, and it removes only that. */
  owner: name,
  adopt: z.boolean().optional().describe('What it changes becomes its own, whoever made it.'),
  changes: list(fleetChange).describe('They take effect in one commit, or not at all.'),
  part: object({ of: name, number: wholeNumber(1, LIMITS.fleetParts), count: wholeNumber(1, LIMITS.fleetParts) })
    .refine(({ number, count }) => number <= count, 'number is above count')
    .optional()
    .describe('For changes that need several messages. Nothing takes effect before the last part.'),
});

export const commandSchemas = {
  ...settingSchemas,
  'workload.adopt': adopt,
  'fleet.apply': fleetApply,
  'external.apply': externalApply,
};

export type Command = z.output<(typeof commandSchemas)[keyof typeof commandSchemas]>;
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;
/** A command as its sender writes it, before parsing. */
export type CommandInput = z.input<(typeof commandSchemas)[keyof typeof commandSchemas]>;

/** This many names of the maximum length fit in one message. */
export const MEMBERS_PER_MESSAGE = 500;

/** Splits an `aggregate.set` into as many commands as its list of members needs. */
export function aggregateCommands(command: {
  readonly aggregate: string;
  readonly providers: readonly string[];
}): CommandInput[] {
  const { aggregate, providers } = command;
  const length = Math.max(1, Math.ceil(providers.length / MEMBERS_PER_MESSAGE));
  return Array.from({ length }, (_, index) => {
    const members = providers.slice(index * MEMBERS_PER_MESSAGE, (index + 1) * MEMBERS_PER_MESSAGE);
    return {
      type: 'aggregate.set',
      ...(index === 0 ? { ...command, providers: members } : { aggregate, addProviders: members }),
    };
  });
}
