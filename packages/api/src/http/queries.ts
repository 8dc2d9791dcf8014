import { z } from 'zod';
import { providerStatus } from '../messages/commands.ts';
import { checkDefinition, definitionFields, requestsResources } from '../messages/definition.ts';
import { capabilityPattern, name, object, resourceClass } from '../messages/fields.ts';
import { workloadStatus } from './documents.ts';
import { HOST_STATES } from './summaries.ts';

const search = name.describe('Part of the name, in any case.');

/** A key by which a list is sorted: in ascending order, or with a minus sign in descending order. */
export type Sort<Key extends string> = Key | `-${Key}`;

function sortBy<const Key extends string>(...keys: Key[]): z.ZodType<Sort<Key>, Sort<Key>> {
  return z
    .enum(keys.flatMap((key): Array<Sort<Key>> => [key, `-${key}`]))
    .describe('The order of the list, which `-` reverses. Numbers in names go by their value, so h2 is before h10.');
}

export const providerFilters = z
  .object({
    zone: name,
    rack: name,
    aggregate: name,
    capability: capabilityPattern.describe('Of any provider in its tree. `ns:*` is any in a namespace.'),
    class: resourceClass.describe('A resource class of any provider in its tree.'),
    status: providerStatus,
    down: z.stringbool(),
    state: z.enum(HOST_STATES).describe('The hosts that `GET /v1/status` counts in this state.'),
    maintenance: z.stringbool().describe('Whether it is part of a rolling maintenance.'),
    draining: z.stringbool().describe('Whether it or any of its children has the status `draining`.'),
    sort: sortBy('name', 'state', 'zone', 'rack', 'instances', 'use'),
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
    sort: sortBy('name', 'status', 'tenant', 'priority', 'instances', 'starts', 'ends'),
  })
  .partial();
export type WorkloadFilters = z.output<typeof workloadFilters>;

export const waitingFilters = workloadFilters.omit({ status: true, host: true, sort: true });
export type WaitingFilters = z.output<typeof waitingFilters>;

export const tenantFilters = z
  .object({ parent: name.describe('The tenant directly above it.'), search, sort: sortBy('name', 'share') })
  .partial();

export type TenantFilters = z.output<typeof tenantFilters>;

export const aggregateFilters = z
  .object({ provider: name.describe('A member.'), search, sort: sortBy('name', 'members') })
  .partial();
export type AggregateFilters = z.output<typeof aggregateFilters>;

export const capabilityFilters = z
  .object({ namespace: name.toLowerCase().describe('It, and those below it.'), search })
  .partial();
export type CapabilityFilters = z.output<typeof capabilityFilters>;

export const workloadQuery = object({
  tenant: name.describe('Needed only if several tenants have a workload of this name.'),
}).partial();

export const explanationQuery = object({
  ...workloadQuery.shape,
  host: name.describe('A host to judge as well.'),
  instance: z
    .string()
    .regex(/^\d{1,15}$/, 'must be the number of an instance')
    .transform(Number)
    .describe('By default the first that waits, or else the first.'),
}).partial();
export type ExplanationQuery = z.output<typeof explanationQuery>;

/** A boot's fields without `type` and `workload`. */
export const capacityQuestion = object(definitionFields)
  .refine(requestsResources, 'a shape must ask for something: give resources or parts an amount above 0')
  .superRefine(checkDefinition);
export type CapacityQuestion = z.input<typeof capacityQuestion>;

export const recordsQuery = object({
  workloads: z.stringbool().describe('False leaves out the workloads, instances and waits.'),
}).partial();
