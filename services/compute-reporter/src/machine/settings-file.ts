// The schema of the file that `--settings` names, which adjusts what the reporter finds on this machine.
import { describeIssues, isObject, reportSchemas } from '@berth/api';
import { name as nameSchema, object as objectSchema } from '@berth/api/fields';
import { z } from 'zod';

export const SETTINGS_FILE = 'the settings file';

const { capabilities, topology } = reportSchemas['provider.inventory'].shape;
const amount = z.int().min(0);
const resourceClass = nameSchema.toUpperCase();
const path = z.string().startsWith('/', 'must be an absolute path');

const override = z.preprocess(
  (input) => (isObject(input) ? input : { total: input }),
  objectSchema({
    total: amount,
    allocationRatio: z.number().positive(),
    minUnit: amount,
    maxUnit: amount,
    stepSize: amount.min(1),
  }).partial(),
);

const adjustments = objectSchema({
  overrides: z.record(resourceClass, override).default({}),
  reserved: z.record(resourceClass, amount).default({}),
  capabilities,
});

const pool = objectSchema({
  name: nameSchema,
  path,
  capabilities,
  topology,
  reserved: objectSchema({ DISK_GB: amount }).optional(),
});

const settings = objectSchema({
  ...adjustments.shape,
  topology,
  numa: z.boolean().default(true),
  disk: path.optional(),
  children: z.record(nameSchema, adjustments).default({}),
  pools: z
    .array(pool)
    .refine(
      (pools) => new Set(pools.map(({ path }) => path)).size === pools.length,
      'two have the same path, which would count its space twice',
    )
    .default([]),
});

export type Override = z.output<typeof override>;
export type Adjustments = z.output<typeof adjustments>;
export type PoolSettings = z.output<typeof pool>;
export type MachineSettings = z.output<typeof settings>;

export function parseMachineSettings(content: unknown): MachineSettings {
  const parsed = settings.safeParse(content ?? {});
  if (!parsed.success) throw new Error(`${SETTINGS_FILE}: ${describeIssues(parsed.error).message}`);
  return parsed.data;
}
