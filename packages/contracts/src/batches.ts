import { labelOf, type Parsed, parseMessage } from './messages.ts';
import type { Request, RequestOf } from './requests.ts';
import { isObject } from './values.ts';

/** What is kept of a batch's id in its boots' ids, which must stay names. */
const STEM_CHARACTERS = 250;

/** How many boots a message has, if it is a batch. It may not be a valid one. */
export function bootsIn(message: unknown): number {
  return isObject(message) && message.type === 'batch' && Array.isArray(message.boots)
    ? message.boots.length
    : 0;
}

/**
 * One boot of a batch as a request of its own. It has the batch's tenant and `dryRun`; and, unless it brings an id,
 * one made from the batch's, so that repeating the batch repeats the boot.
 */
export function parseBoot({ id, tenant, dryRun, boots }: RequestOf<'batch'>, index: number): Parsed<Request> {
  const given = boots[index];
  if (!isObject(given)) return parseMessage('requests', given);
  const boot = {
    type: 'boot',
    ...(id !== undefined && { id: `${[...id].slice(0, STEM_CHARACTERS).join('')}/${index}` }),
    ...(tenant !== undefined && { tenant }),
    ...given,
    ...(dryRun && { dryRun }),
  };
  const fault =
    (boot.type !== 'boot' && 'type: a batch holds only boots') ||
    (tenant !== undefined && boot.tenant !== tenant && `tenant: differs from the batch's, ${tenant}`);
  if (fault) return { ok: false, reason: { code: 'invalid', message: fault }, label: labelOf(boot) };
  return parseMessage('requests', boot);
}
