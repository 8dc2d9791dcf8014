import type { Reason } from '@berth/api';
import { type Host, suggesterFor } from '@berth/state';
import type { PlacementContext } from '../scoring/candidates.ts';
import type { Diagnosis } from './diagnosis.ts';
import { describeShortfall, lacksOnlyCapacity, nearMissOf, shortfallOf } from './shortfall.ts';

const MAX_NEAR_MISSES = 3;

/** Explains why the next instance fits nowhere, while the fleet tentatively holds the `placed` ones that did fit. */
export function explainRefusal(diagnosis: Diagnosis, context: PlacementContext, placed: number, count: number): Reason {
  const { needs, fleet, budget } = context;
  if (fleet.hosts.size === 0) {
    return { code: 'no-match', message: 'no host has reported its inventory yet', funnel: [], nearest: [] };
  }
  const firstRoomRule = diagnosis.rules.findIndex(({ kind }) => kind === 'room');
  const couldFit = placed > 0 || diagnosis.anyFitsWhenEmpty(firstRoomRule, context);
  const stages = funnelStagesOf(diagnosis, context);
  const shortfalls = diagnosis.closest(MAX_NEAR_MISSES).map((host) => shortfallOf(host, needs));
  const [closest] = shortfalls;

  const hitLimit = budget.hasEverHitLimit;
  const clauses = stages.map(describeStage);
  if (hitLimit) {
    clauses.push('the search reached its bound before it had tried every arrangement, so there may be room');
  } else if (closest) {
    const lead = stages.length > 0 ? 'the closest' : 'no host has room; the closest';
    clauses.push(`${lead}, ${closest.host.name}, ${describeShortfall(closest, needs)}`);
  }
  if (!couldFit) {
    if (diagnosis.countFrom(firstRoomRule) > 0)
      clauses.push(`no ${needs.sourceHost === undefined ? '' : 'other '}host could take it even if empty`);
    const suggest = suggesterFor(needs.definition.tenant, fleet);
    clauses.push(...fleet.constraints.flatMap((constraint) => constraint.unknownNames?.(needs, fleet, suggest) ?? []));
  }
  const funnel = stages.map(({ rule, removed, left }) => ({ rule, removed, left }));
  if (closest && !hitLimit)
    funnel.push({ rule: 'capacity', removed: diagnosis.countAt(diagnosis.rules.length), left: 0 });
  const partialFit = `only ${placed} of the ${count} instances ${placed === 1 ? 'fits' : 'fit'}; for the next, `;
  const provenCode = couldFit ? 'no-capacity' : 'no-match';
  return {
    code: hitLimit ? 'search-limit' : provenCode,
    message: (placed > 0 ? partialFit : '') + clauses.join('; '),
    funnel,
    nearest: hitLimit ? [] : shortfalls.filter(lacksOnlyCapacity).map(nearMissOf),
  };
}

/** One step of a refusal's funnel: how many hosts a constraint removed, and how many were left. */
interface FunnelStage {
  readonly rule: string;
  readonly removed: number;
  readonly left: number;
  /** What is true of the hosts that pass this stage. */
  readonly description: string;
}

/** One stage for each constraint that rejected at least one host. */
function funnelStagesOf(diagnosis: Diagnosis, { needs, fleet }: PlacementContext): FunnelStage[] {
  const stages: FunnelStage[] = [];
  let left = fleet.hosts.size;
  for (const [stage, rule] of diagnosis.rules.entries()) {
    const removed = diagnosis.countAt(stage);
    if (removed === 0) continue;
    left -= removed;
    const description = rule.words(needs, diagnosis.sampleAt(stage) as [Host, ...Host[]], fleet, removed);
    stages.push({ rule: rule.name, removed, left, description });
  }
  return stages;
}

/** For example "3 of 5 hosts have storage:ssd", then "none of those is below the instance limit". */
function describeStage({ removed, left, description }: FunnelStage, index: number): string {
  const before = removed + left;
  if (left === 0 && index === 0) return `no host ${description}`;
  if (left === 0) return `none of those ${description}`;
  const inflected = left === 1 ? description : description.replace(/^has\b/, 'have').replace(/^is\b/, 'are');
  return `${left} of ${index === 0 ? `${before} hosts` : 'those'} ${inflected}`;
}
