import { z } from 'zod';
import {
  asksForSomething,
  checkDefinition,
  countOrZero,
  definitionFields,
  standingFields,
} from './definition.ts';
import { amount, envelope, name, object, resources, seconds } from './values.ts';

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
  wait: z.union([z.boolean(), seconds], 'must be true, false or a number of seconds').optional(),
})
  .refine(asksForSomething, 'a boot must ask for something: give resources or parts an amount above 0')
  .superRefine(checkDefinition);

const release = object({
  type: z.literal('release'),
  ...aboutWorkload,
  instances: z.array(amount).min(1, 'is empty; leave it out to release the whole workload').optional(),
});

const resize = object({ type: z.literal('resize'), ...aboutWorkload, resources });

const update = object({
  type: z.literal('update'),
  ...aboutWorkload,
  ...standingFields,
  count: countOrZero.optional(),
});

const move = object({
  type: z.literal('move'),
  ...aboutWorkload,
  instance: amount.optional(),
  to: name.optional(),
});

export const requestSchemas = { boot, release, resize, update, move };

export type Request = z.output<(typeof requestSchemas)[keyof typeof requestSchemas]>;
export type RequestOf<Type extends Request['type']> = Extract<Request, { type: Type }>;
