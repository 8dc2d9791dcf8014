import { z } from 'zod';
import { amount, type DeepReadonly, dictionary, name } from '../messages/fields.ts';

const amounts = dictionary(name, amount);

export const tenantDocument = z
  .object({
    tenant: name,
    set: z.boolean().describe('False for a tenant that has workloads, but no `tenant.set`.'),
    parent: name.optional(),
    weight: z.number(),
    quota: amounts,
    limit: amounts,
    used: amounts.describe('What its placed instances hold.'),
    borrowed: amounts.describe('What it uses beyond its quota, in the classes where it has one.'),
    admitted: amounts.describe('What counts against its limit: `used`, and the instances that have lost their hosts.'),
    waiting: amounts.describe('What its waiting instances ask for.'),
    booked: amounts.describe('The sum of its bookings that have not started.'),
    instances: amount,
    waitingInstances: amount,
    share: z.number().describe('Its dominant share of the fleet, counting recent use, over its weight.'),
  })
  .describe('A tenant. Its amounts and counts include the tenants below it.');

export type TenantDocument = DeepReadonly<z.output<typeof tenantDocument>>;
