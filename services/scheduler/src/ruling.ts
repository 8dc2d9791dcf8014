import {
  type ClaimRecord,
  DEAD_LETTER_BYTES,
  excerptOf,
  formatPosition,
  type InstanceEntity,
  labelOf,
  type Proposal,
  type Reason,
  type RequestClaim,
  type Sighting,
} from '@berth/contracts';
import type { Admission } from '@berth/engine';
import type { Needs, Trial } from '@berth/fleet';
import type { Matter } from './matter.ts';

/** A record for `claims`. */
export interface Ruling {
  readonly claim: ClaimRecord;
  /** What it would change. The fleet shows that until the verdict. */
  readonly trial?: Trial;
  /** The priority of what it takes room for. */
  readonly priority?: number;
  /** Called once it has its verdict, or has been dropped unsent. */
  readonly concluded?: () => void;
}

export const MOST_LOSSES = 24;
const MOST_SKIPPED_HOSTS = 256;

/** Schedulers that all want the best host keep colliding, so one that loses again looks further and further down. */
export function hostsToSkip(losses: number, random: () => number): number {
  return losses < 2 ? 0 : Math.floor(random() * Math.min(2 ** losses, MOST_SKIPPED_HOSTS));
}

export function sightingOf({ workload, instance, claim }: InstanceEntity): Sighting {
  return { workload, instance, claim };
}

/** Counts an admission in the trial, and gives the fields of its claim, for the instances of these numbers. */
export function stake(
  { placements, victims }: Admission,
  numbers: readonly number[],
  needs: Needs,
  trial: Trial,
): { placements: Proposal[]; evicts: Sighting[] | undefined } {
  trial.lift(victims);
  for (const placement of placements) trial.hold(placement, needs.memberships);
  return {
    placements: placements.map((placement, index) => ({ ...placement, instance: numbers[index] ?? index })),
    evicts: victims.length > 0 ? victims.map(sightingOf) : undefined,
  };
}

/** Whether it is a last resort: right only if the room that it found lacking really is. */
export function presumesLack(claim: ClaimRecord): boolean {
  if (claim.type === 'refusal')
    return claim.reason.code === 'no-capacity' || claim.reason.code === 'search-limit';
  return 'evicts' in claim && claim.evicts !== undefined;
}

export function invalid(matter: Matter, reason: Reason): Ruling {
  const { key, value } = matter.record;
  const keyText = key?.toString('base64', 0, DEAD_LETTER_BYTES) ?? null;
  return { claim: { type: 'invalid', ...headerOf(matter), reason, key: keyText, record: excerptOf(value) } };
}

export function headerOf({ parsed, source }: Matter): Pick<RequestClaim, 'v' | 'id' | 'workload' | 'source'> {
  const { id, workload } = parsed.ok ? labelOf(parsed.message) : parsed.label;
  return { v: 1, id: id ?? formatPosition({ topic: 'requests', ...source }), workload, source };
}
