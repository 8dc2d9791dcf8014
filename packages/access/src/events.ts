import { type EventDocument, isObject, keyOf, type Result, type Topic } from '@berth/contracts';
import { Denied } from './denied.ts';
import { type Grant, seesSpecs, seesWorkload } from './grant.ts';

/** The other topics hold specs and all tenants' workloads, in records of any shape. */
export function requireTopic({ role }: Grant, topic: Topic): void {
  if (topic !== 'results' && role !== 'operator')
    throw new Denied(`the ${role} role may watch results, but not ${topic}`);
}

/** What a listener gets to see of an event on a topic that it may watch, if anything. */
export function eventShownTo(grant: Grant, event: EventDocument): EventDocument | undefined {
  if (grant.role === 'operator') return event;
  if (!isObject(event.value)) return undefined;
  const result = event.value as unknown as Result;
  if (!seesWorkload(grant, result)) return undefined;
  return seesSpecs(grant) ? event : { ...event, value: withoutSpec(result) };
}

function withoutSpec({ spec: _, ...result }: Result): Result {
  if (result.status !== 'invalid' || keyOf(result) !== null) return result;
  // The reason for a record that couldn't be parsed quotes a piece of it.
  return { ...result, reason: { code: 'invalid', message: 'its dead letter says why' } };
}
