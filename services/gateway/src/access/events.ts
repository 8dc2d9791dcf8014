import { type EventDocument, isObject, keyOf, type Result, type Topic } from '@berth/api';
import { AccessDenied, canSeeSpecs, canSeeWorkload, type Principal } from '@berth/base/service';
import { resultVisibleTo } from './tenant-view.ts';

/** Only operators may watch other topics than `results`, as those hold specs and all tenants' data in any shape. */
export function requireTopicAccess({ role }: Principal, topic: Topic): void {
  if (topic !== 'results' && role !== 'operator')
    throw new AccessDenied(`the ${role} role may watch results, but not ${topic}`);
}

/** Returns the event as this principal may see it, or undefined to hide it. Call `requireTopicAccess` first. */
export function eventVisibleTo(principal: Principal, event: EventDocument): EventDocument | undefined {
  if (principal.role === 'operator') return event;
  if (!isObject(event.value)) return undefined;
  const result = event.value as unknown as Result;
  if (!canSeeWorkload(principal, result)) return undefined;
  if (principal.tenant !== undefined) return { ...event, value: resultVisibleTo(principal, result) };
  return canSeeSpecs(principal) ? event : { ...event, value: withoutSpec(result) };
}

function withoutSpec({ spec: _, ...result }: Result): Result {
  if (result.status !== 'invalid' || keyOf(result) !== null) return result;
  // The reason for an unparsable record quotes part of the record, which could be a spec.
  return { ...result, reason: { code: 'invalid', message: 'its dead letter says why' } };
}
