import { hash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { name, object } from '@berth/api/fields';
import { z } from 'zod';
import { getOrInsert } from '../../collections/built-ins.ts';
import type { FileMessage } from '../../files/file-message.ts';
import { FatalError } from '../../runtime/retry.ts';
import { type Principal, senderOf } from './principal.ts';

const TOKEN_RULE = 'must be text of 16 or more ASCII characters without spaces; try openssl rand -hex 32';
const ROLE_RULE = 'must be read, caller, agent or operator';

const token = z.string(TOKEN_RULE).regex(/^[!-~]{16,}$/, TOKEN_RULE);

const entrySchema = object({
  token,
  name: name.optional(),
  role: z
    .string(ROLE_RULE)
    .toLowerCase()
    .pipe(z.enum(['read', 'caller', 'agent', 'operator'], ROLE_RULE)),
  tenant: name.optional(),
  maxPriority: z.int('must be a whole number').optional(),
  providers: z
    .array(name, 'must be a list of names')
    .min(1, 'is empty; leave it out to allow every provider')
    .transform((names): ReadonlySet<string> => new Set(names))
    .optional(),
})
  .refine(
    ({ role, tenant, maxPriority }) => role === 'caller' || (tenant ?? maxPriority) === undefined,
    'tenant and maxPriority are for the caller role only',
  )
  .refine(({ role, providers }) => role === 'agent' || !providers, 'providers is for the agent role only');

/** The entries of a tokens file. Tokens are stored as hashes, so that a lookup's timing reveals nothing about them. */
export class Tokens {
  #principals = new Map<string, Principal>();
  readonly #changes = new WeakMap<Principal, AbortController>();

  constructor(entries: readonly FileMessage[]) {
    const senders = new Map<string, Set<string>>();
    for (const { value, where } of entries) {
      const parsed = entrySchema.safeParse(value);
      if (!parsed.success) throw new FatalError(`${where}: ${describeWithoutQuoting(parsed.error)}`);
      const { token, ...principal } = parsed.data;
      if (this.principalOf(token)) throw new FatalError(`${where}: an earlier entry has the same token`);
      const { tenant } = principal;
      const ofTenant = tenant && {
        tenantSenders: getOrInsert(senders, tenant, () => new Set()).add(senderOf(principal)),
      };
      this.#principals.set(hash('sha256', token), { ...principal, ...ofTenant });
    }
  }

  principalOf(token: string): Principal | undefined {
    return this.#principals.get(hash('sha256', token));
  }

  /** Aborts when the principal's entry is removed or changed. */
  changeOf(principal: Principal): AbortSignal {
    return this.#controllerOf(principal).signal;
  }

  /** A token whose entry is the same keeps its principal, and so its requests in progress and its share of limits. */
  replaceWith(next: Tokens): void {
    const [previous, changed] = [this.#principals, [] as Principal[]];
    this.#principals = new Map(next.#principals);
    for (const [digest, principal] of previous) {
      const successor = this.#principals.get(digest);
      if (principal.tenantSenders && principal.tenant === successor?.tenant)
        principal.tenantSenders = successor?.tenantSenders;
      if (isDeepStrictEqual(principal, successor)) this.#principals.set(digest, principal);
      else changed.push(principal);
    }
    for (const principal of changed) this.#controllerOf(principal).abort();
  }

  #controllerOf(principal: Principal): AbortController {
    const controller = this.#changes.get(principal) ?? new AbortController();
    setMaxListeners(0, controller.signal);
    this.#changes.set(principal, controller);
    return controller;
  }
}

/** Never names an unknown field, because it may be a token that was written as a key. */
function describeWithoutQuoting({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => [...path.slice(0, 1), message].join(': ')).join('; ');
}
