import { z } from 'zod';
import {
  amount,
  capability,
  clearable,
  dictionary,
  envelope,
  findDuplicate,
  ifNew,
  isObject,
  list,
  name,
  numberIn,
  object,
  ratio,
  resourceClass,
  timeWithOffset,
  tooLarge,
  topology,
  wholeNumber,
  withJsonSchema,
} from './fields.ts';
import { LIMITS } from './limits.ts';
import { outcome } from './results.ts';

export const inventoryRecordShape = {
  total: amount,
  reserved: amount.optional(),
  allocationRatio: ratio.optional(),
  minUnit: amount.optional(),
  maxUnit: amount.optional(),
  stepSize: wholeNumber(1).optional(),
};

const inventoryRecordFields = object(inventoryRecordShape)
  .refine(({ total, reserved = 0 }) => reserved <= total, 'reserved is more than total')
  .refine(({ minUnit = 0, maxUnit = minUnit }) => minUnit <= maxUnit, 'minUnit is more than maxUnit');

/** A provider's inventory of one resource class. */
export type InventoryRecord = z.output<typeof inventoryRecordFields>;
export type Inventory = Readonly<Record<string, InventoryRecord>>;

/** A record may be written as its total alone. */
function orTotal<Fields extends z.ZodType<object, object>>(
  fields: Fields,
): z.ZodType<z.output<Fields>, number | z.input<Fields>> {
  const expanded = z.preprocess(
    (input: number | z.input<Fields>) => (isObject(input) ? input : { total: input }),
    fields,
  );
  return withJsonSchema(expanded, () => z.union([amount, fields]));
}

export const inventorySchema = dictionary(resourceClass, orTotal(inventoryRecordFields));
export const inventoryPatch = dictionary(resourceClass, orTotal(object(clearable(inventoryRecordShape))).nullable());

/** One provider in a reported tree, with its children. */
export interface ProviderNode<Records = Inventory> {
  provider: string;
  inventory?: Records;
  capabilities?: string[];
  children?: ProviderNode<Records>[];
}

export const providerNodeSchema: z.ZodType<ProviderNode, ProviderNode<z.input<typeof inventorySchema>>> = z.lazy(() =>
  object(providerNodeFields),
);
const providerNodeFields = {
  provider: name,
  inventory: inventorySchema.optional(),
  capabilities: list(capability).optional(),
  children: list(providerNodeSchema).optional(),
};

/** The provider and all its descendants, parents first. */
export function flattenTree<Records>(root: ProviderNode<Records>): ProviderNode<Records>[] {
  return [root, ...(root.children ?? []).flatMap(flattenTree)];
}

function depthOf(root: ProviderNode): number {
  return 1 + (root.children ?? []).reduce((deepest, child) => Math.max(deepest, depthOf(child)), 0);
}

/** The capability of a host on which no resize may lower an instance's `DISK_GB`. */
export const GROW_ONLY_DISKS = 'disk:grow-only';

/** The resource class of a bare-metal node: `gold-2x` gives `CUSTOM_GOLD_2X`. */
export function baremetalClass(kind: string): string {
  return `CUSTOM_${kind.toUpperCase().replace(/[^A-Z0-9]+/g, '_')}`;
}

/** Hardware that is in use under a name or in classes that its host no longer reports it with. */
export interface FormerProvider {
  readonly provider: string;
  readonly classes: readonly string[];
  readonly capabilities: readonly string[];
  /** The reported providers that are, or may be, this hardware. There are none if it is lost. */
  readonly successors: readonly string[];
}

const formerProvider = object({
  provider: name,
  classes: list(resourceClass),
  capabilities: list(capability),
  successors: list(name),
});

const machineId = name.optional().describe('The machine that sends it. It is refused if the host is another machine.');

const inventoryReport = object({
  type: z.literal('provider.inventory'),
  ...envelope,
  ifNew,
  machineId,
  ...providerNodeFields,
  topology: topology.optional(),
  ttlSeconds: numberIn('above 0', undefined, 'number of seconds').optional(),
  fromReporter: z
    .literal(true)
    .optional()
    .describe('No file may replace it. A ttlSeconds, at or machineId says so too.'),
  available: z.boolean().optional(),
  at: timeWithOffset.optional(),
  /** A shared provider, such as a storage array, is called a pool. */
  shared: z.boolean().optional(),
  baremetal: name.optional(),
  needsCleaning: z.boolean().optional(),
  /** The pools that the host can't use now, although it shares an aggregate with them. */
  unreachablePools: list(name).optional(),
  /** Replaces what Berth has worked out from the host's earlier reports. */
  formerProviders: list(formerProvider, 4 * LIMITS.treeProviders)
    .refine(
      (all) => !findDuplicate(all.flatMap(({ provider, classes }) => classes.map((each) => `${provider} ${each}`))),
      'names a class of one provider twice',
    )
    .optional(),
})
  .refine(
    ({ baremetal, inventory, children, shared }) => !(baremetal && (inventory || children || shared)),
    'a bare-metal node is one indivisible unit, so it has no inventory or children and is not shared',
  )
  .refine(({ baremetal, needsCleaning }) => baremetal || !needsCleaning, 'needsCleaning is for bare metal only')
  .refine(({ shared, machineId }) => !(shared && machineId), 'a shared provider is no machine, so it has no machineId')
  .refine(({ shared, children }) => !(shared && children?.length), 'a shared provider has no children')
  .refine(
    (report) => flattenTree(report).length <= LIMITS.treeProviders,
    tooLarge(`a tree has at most ${LIMITS.treeProviders} providers`),
  )
  .refine((report) => depthOf(report) <= LIMITS.treeLevels, tooLarge(`a tree has at most ${LIMITS.treeLevels} levels`))
  .superRefine((report, context) => {
    const duplicate = findDuplicate(flattenTree(report).map(({ provider }) => provider));
    if (duplicate !== undefined)
      context.addIssue(`the tree names ${duplicate} twice; provider names are unique in a cell`);
  });

const loadShare = numberIn(0).optional();
export const loadSchema = object({ cpu: loadShare, memory: loadShare });
export type Load = z.output<typeof loadSchema>;

const reportFields = { ...envelope, provider: name, machineId };
const instanceReportFields = {
  ...reportFields,
  workload: name,
  tenant: name.optional(),
  instance: amount,
  claim: name.optional(),
};

export const reportSchemas = {
  'provider.inventory': inventoryReport,
  'provider.capabilities': object({
    type: z.literal('provider.capabilities'),
    ...reportFields,
    source: name,
    capabilities: list(capability),
  }),
  'provider.heartbeat': object({
    type: z.literal('provider.heartbeat'),
    ...reportFields,
    /** Builds, resizes and the like in progress, as in Nova's `num_io_ops`. */
    ioOps: amount.optional(),
    load: loadSchema.optional(),
  }),
  /** The agent of this machine is about to act on the host's assignments. */
  'provider.agent': object({ type: z.literal('provider.agent'), ...reportFields, machineId: name }),
  'provider.cleaned': object({
    type: z.literal('provider.cleaned'),
    ...reportFields,
    claim: name.optional(),
  }),
  'instance.started': object({ type: z.literal('instance.started'), ...instanceReportFields }),
  'instance.stopped': object({
    type: z.literal('instance.stopped'),
    ...reportFields,
    workload: name.optional(),
    tenant: name.optional(),
    instance: amount.optional(),
    claim: name,
  }),
  'instance.finished': object({
    type: z.literal('instance.finished'),
    ...instanceReportFields,
    outcome: outcome.optional().describe('By default `succeeded`, unless `exitCode` is not 0.'),
    exitCode: z.int().optional(),
    message: z.string().optional(),
  }),
  'instance.failed': object({
    type: z.literal('instance.failed'),
    ...instanceReportFields,
    message: z.string().optional(),
  }),
};

export type Report = z.output<(typeof reportSchemas)[keyof typeof reportSchemas]>;
export type ReportOf<Type extends Report['type']> = Extract<Report, { type: Type }>;
/** A report as its sender writes it, with the short forms allowed. */
export type ReportInput = z.input<(typeof reportSchemas)[keyof typeof reportSchemas]>;
