import {
  type ClaimRecord,
  DEAD_LETTER_BYTES,
  definitionOf,
  excerptOf,
  formatPosition,
  labelOf,
  type Reason,
} from '@berth/contracts';
import type { Engine } from '@berth/engine';
import { type Fleet, type Membership, needsOf, objectionTo } from '@berth/fleet';
import type { Matter } from './docket.ts';

const MOST_LOSSES = 24;
const MOST_SKIPPED_HOSTS = 256;

/** A record for `claims`, and the groups that its placements count in. */
export interface Ruling {
  readonly claim: ClaimRecord;
  readonly memberships?: readonly Membership[];
}

/** How a request becomes a claim. Whatever needs no search is referred to placement-state, which has the last word. */
export function decide(matter: Matter, fleet: Fleet, engine: Engine, random: () => number): Ruling {
  const { parsed, losses } = matter;
  if (!parsed.ok) return invalid(matter, parsed.reason);
  const request = parsed.message;
  const about = { ...headerOf(matter), request };
  const referral = { claim: { type: 'referral', ...about } } as const;
  if (request.type === 'release' || fleet.workload(request.workload)) return referral;
  if (losses >= MOST_LOSSES) {
    const message = `other schedulers took the chosen room ${losses} times; send the request again under a new id`;
    return { claim: { type: 'refusal', ...about, reason: { code: 'contention', message } } };
  }
  const needs = needsOf(definitionOf(request));
  if (objectionTo(needs, fleet)) return referral;
  // Schedulers that all want the best host keep colliding, so one that loses again looks further and further down.
  const skip = losses < 2 ? 0 : Math.floor(random() * Math.min(2 ** losses, MOST_SKIPPED_HOSTS));
  const decision = engine.place(needs, request.count ?? 1, skip);
  if (!request.dryRun && !matter.observed) engine.observe(needs, request.count ?? 1);
  matter.observed = true;
  if ('reason' in decision) return { claim: { type: 'refusal', ...about, ...decision } };
  return { claim: { type: 'claim', ...about, ...decision }, memberships: needs.memberships };
}

export function invalid(matter: Matter, reason: Reason): Ruling {
  const { key, value } = matter.record;
  const keyText = key?.toString('base64', 0, DEAD_LETTER_BYTES) ?? null;
  return { claim: { type: 'invalid', ...headerOf(matter), reason, key: keyText, record: excerptOf(value) } };
}

function headerOf({ parsed, source }: Matter): Pick<ClaimRecord, 'v' | 'id' | 'workload' | 'source'> {
  const { id, workload } = parsed.ok ? labelOf(parsed.message) : parsed.label;
  return { v: 1, id: id ?? formatPosition({ topic: 'requests', ...source }), workload, source };
}
