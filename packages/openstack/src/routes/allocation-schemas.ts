import type { Resources } from '@berth/api';
import { z } from 'zod';
import { externalId, integer, nonEmpty, upperCaseName, uuid } from '../protocol/validation.ts';
import { byVersion, since } from '../protocol/versions.ts';

/** What a client writes for one consumer, at any microversion. */
export interface ConsumerBody {
  /** By the providers' UUIDs. */
  readonly allocations: Readonly<Record<string, { readonly resources: Resources }>>;
  readonly project_id?: string;
  readonly user_id?: string;
  /** Null for a consumer that must be new. */
  readonly consumer_generation?: number | null;
  readonly consumer_type?: string;
}

export const uuidKey = z.string().regex(/^[\da-f-]{36}$/i);
const resources = nonEmpty(z.record(upperCaseName, integer.min(1, '')));
const allocationMap = z.record(uuidKey, z.strictObject({ generation: integer.optional(), resources }));
const allocationList = z
  .array(z.strictObject({ resource_provider: z.strictObject({ uuid }), resources }))
  .min(1)
  .transform((list) =>
    Object.fromEntries(list.map(({ resource_provider, resources }) => [resource_provider.uuid, { resources }])),
  );

function consumerSchema(version: number, allocations: z.ZodType): z.ZodType<ConsumerBody> {
  const fields = {
    allocations,
    ...since(8, version, { project_id: externalId, user_id: externalId }),
    ...since(28, version, { consumer_generation: integer.nullable() }),
    // A candidate may be sent back as it came, but its mappings are not stored.
    ...since(34, version, { mappings: nonEmpty(z.record(z.string(), z.array(uuid).min(1))).optional() }),
    ...since(38, version, { consumer_type: upperCaseName.max(255) }),
  };
  return z.strictObject(fields) as z.ZodType<ConsumerBody>;
}

/** Before 1.28, a PUT can't remove all of a consumer's allocations. */
export const oneConsumerSchema = byVersion((version) => {
  if (version < 12) return consumerSchema(version, allocationList);
  return consumerSchema(version, version < 28 ? nonEmpty(allocationMap) : allocationMap);
});

export const consumersSchema = byVersion((version) => z.record(uuidKey, consumerSchema(version, allocationMap)));
