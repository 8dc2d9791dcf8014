import { hash } from 'node:crypto';
import { nameSchema, objectSchema } from '@berth/contracts';
import { FatalError } from '@berth/runtime';
import { z } from 'zod';
import type { Grant } from './grant.ts';

const TOKEN_RULE = 'must be text of 16 or more ASCII characters without spaces; try openssl rand -hex 32';
const ROLE_RULE = 'must be read, caller, agent or operator';

const token = z.string(TOKEN_RULE).regex(/^[!-~]{16,}$/, TOKEN_RULE);

const entrySchema = objectSchema({
  token,
  role: z
    .string(ROLE_RULE)
    .toLowerCase()
    .pipe(z.enum(['read', 'caller', 'agent', 'operator'], ROLE_RULE)),
  tenant: nameSchema.optional(),
  maxPriority: z.int('must be a whole number').optional(),
  providers: z
    .array(nameSchema, 'must be a list of names')
    .min(1, 'is empty; leave it out to allow every provider')
    .transform((names): ReadonlySet<string> => new Set(names))
    .optional(),
})
  .refine(
    ({ role, tenant, maxPriority }) => role === 'caller' || (tenant ?? maxPriority) === undefined,
    'tenant and maxPriority are for the caller role only',
  )
  .refine(({ role, providers }) => role === 'agent' || !providers, 'providers is for the agent role only');

export interface TokenEntry {
  readonly value: unknown;
  /** `file:line`. */
  readonly where: string;
}

/** The entries of a tokens file. They are kept by digest, so the time of a look-up tells nothing about a token. */
export class Tokens {
  readonly #grants = new Map<string, Grant>();

  constructor(entries: readonly TokenEntry[]) {
    for (const { value, where } of entries) {
      const parsed = entrySchema.safeParse(value);
      if (!parsed.success) throw new FatalError(`${where}: ${describeWithoutQuoting(parsed.error)}`);
      const { token, ...grant } = parsed.data;
      if (this.grantOf(token)) throw new FatalError(`${where}: an earlier entry has the same token`);
      this.#grants.set(hash('sha256', token), grant);
    }
  }

  grantOf(token: string): Grant | undefined {
    return this.#grants.get(hash('sha256', token));
  }
}

/** Not even an unknown field is named: it may be a token that was written as a key. */
function describeWithoutQuoting({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => [...path.slice(0, 1), message].join(': ')).join('; ');
}
