import { z } from 'zod';
import { providerStatus } from './commands.ts';
import { asksForSomething, checkDefinition, definitionFields } from './definition.ts';
import { workloadStatus } from './documents.ts';
import { capabilityPattern, name, object, resourceClass } from './values.ts';

const search = name.describe('Part of the name, in any case.');

export const providerFilters = z
  .object({
    zone: name,
    rack: name,
    aggregate: name,
    capability: capabilityPattern.describe('Of any provider in its tree. `ns:*` is any in a namespace.'),
    class: resourceClass.describe('A resource class of any provider in its tree.'),
    status: providerStatus,
    down: z.stringbool(),
    search,
  })
  .partial();
export type ProviderFilters = z.output<typeof providerFilters>;

export const workloadFilters = z
  .object({
    status: workloadStatus,
    tenant: name,
    host: name.describe('It has an instance there, or on its way there.'),
    group: name,
    search,
  })
  .partial();
export type WorkloadFilters = z.output<typeof workloadFilters>;

/** A boot's fields without `type` and `workload`. */
export const capacityQuestion = object(definitionFields)
  .refine(asksForSomething, 'a shape must ask for something: give resources or parts an amount above 0')
  .superRefine(checkDefinition);
export type CapacityQuestion = z.input<typeof capacityQuestion>;
