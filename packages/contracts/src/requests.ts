import { z } from 'zod';
import { asksForSomething, checkDefinition, definitionFields } from './definition.ts';
import { amount, envelope, name, object, unsupported } from './values.ts';

const aboutWorkload = {
  ...envelope,
  workload: name,
  tenant: name.optional(),
  dryRun: z.boolean().optional(),
};

const boot = object({
  type: z.literal('boot'),
  ...aboutWorkload,
  ...definitionFields,
  wait: unsupported('waiting', false),
})
  .refine(asksForSomething, 'a boot must ask for something: give resources or parts an amount above 0')
  .superRefine(checkDefinition);

const release = object({
  type: z.literal('release'),
  ...aboutWorkload,
  instances: z.array(amount).min(1, 'is empty; leave it out to release the whole workload').optional(),
});

export const requestSchemas = { boot, release };

export type Boot = z.output<typeof boot>;
export type Release = z.output<typeof release>;
export type Request = Boot | Release;
