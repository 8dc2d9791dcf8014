import type { Policy, Reason } from '@berth/api';
import type { RequestSource } from '../formats/claims.ts';

/** When the log took the message. The log's clock may be ahead of ours, and the claims of 0.1.0 have no time. */
export function timeTaken({ time }: Pick<RequestSource, 'time'>, now: number): number {
  return Math.min(time ?? now, now);
}

/** The reason to refuse a request that would place or move instances, if its caller has probably given up on it. */
export function checkRequestAge(source: RequestSource, now: number, policy: Policy): Reason | undefined {
  const ageSeconds = (now - timeTaken(source, now)) / 1000;
  if (ageSeconds <= policy.maxRequestAgeSeconds) return undefined;
  const message =
    `the request lay unread for ${Math.ceil(ageSeconds)} s, and the policy's maxRequestAgeSeconds is ` +
    `${policy.maxRequestAgeSeconds}; if it is still wanted, send it again under a new id`;
  return { code: 'expired', message };
}
