import {
  DEAD_LETTER_BYTES,
  definitionOf,
  excerptOf,
  formatPosition,
  type InstanceEntity,
  labelOf,
  type Proposal,
  type Reason,
  type Request,
  type RequestClaim,
  type Sighting,
} from '@berth/contracts';
import type { Engine } from '@berth/engine';
import {
  type Fleet,
  inboundOf,
  isUnplaced,
  moversFor,
  type Needs,
  needsOf,
  needsToMove,
  objectionTo,
  resizingBy,
  revisionBy,
  Trial,
} from '@berth/fleet';
import type { Matter } from './docket.ts';
import { hostsToSkip, MOST_LOSSES, type Ruling, stake } from './ruling.ts';

export interface Desk {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly random: () => number;
}

/** What a request needs found: places for new instances of these numbers, or other hosts for these movers. */
type Search =
  | { readonly needs: Needs; readonly numbers: readonly number[] }
  | { readonly needs: Needs; readonly movers: readonly InstanceEntity[] };

type Finding = { placements: Proposal[]; evicts?: Sighting[] } | { reason: Reason };

/**
 * How a request becomes a claim. Whatever needs no search is referred to placement-state, which has the last word.
 * While `inDoubt`, the room that there is may be about to grow, so it gives nothing rather than refuse or evict.
 */
export function decide(matter: Matter, desk: Desk, inDoubt: boolean): Ruling | undefined {
  const { parsed } = matter;
  if (!parsed.ok) return invalid(matter, parsed.reason);
  const request = parsed.message;
  const about = { ...headerOf(matter), request };
  const trial = new Trial(desk.fleet);
  let keepsTrial = false;
  try {
    const search = searchFor(request, trial);
    const finding = search && find(search, matter.losses, desk, trial, inDoubt);
    if (search && 'numbers' in search && !request.dryRun && !matter.observed) {
      desk.engine.observe(search.needs, search.numbers.length);
      matter.observed = true;
    }
    if (search && !finding) return undefined;
    if (finding && 'reason' in finding) return { claim: { type: 'refusal', ...about, ...finding } };
    const claim: RequestClaim = finding
      ? { type: 'claim', ...about, ...finding }
      : { type: 'referral', ...about };
    keepsTrial = !request.dryRun;
    return keepsTrial ? { claim, trial, priority: search?.needs.rank.priority } : { claim };
  } finally {
    if (!keepsTrial) trial.undo();
  }
}

function searchFor(request: Request, trial: Trial): Search | undefined {
  const { fleet } = trial;
  const workload = fleet.workload(request.workload);
  if (request.type === 'boot') {
    const needs = needsOf(definitionOf(request));
    return workload || objectionTo(needs, fleet)
      ? undefined
      : { needs, numbers: [...Array(request.count ?? 1).keys()] };
  }
  if (!workload || request.type === 'release') return undefined;
  if (request.type === 'update') {
    const { definition, growth } = revisionBy(request, workload);
    if (growth.length === 0 || isUnplaced(workload)) return undefined;
    return { needs: needsOf(definition, { workload: request.workload }), numbers: growth };
  }
  if (request.type === 'move') {
    const found = moversFor(request, workload, fleet);
    if ('reason' in found || found.movers.length === 0) return undefined;
    return { needs: needsToMove(request, workload.entity.definition), movers: found.movers };
  }
  const resizing = resizingBy(request, workload, trial);
  if ('reason' in resizing || resizing.movers.length === 0) return undefined;
  return { needs: needsOf(resizing.definition), movers: resizing.movers };
}

function find(
  search: Search,
  losses: number,
  desk: Desk,
  trial: Trial,
  inDoubt: boolean,
): Finding | undefined {
  if (losses >= MOST_LOSSES) {
    const message = `other schedulers took the chosen room ${losses} times; send the request again under a new id`;
    return { reason: { code: 'contention', message } };
  }
  const { engine } = desk;
  const { needs } = search;
  const skip = hostsToSkip(losses, desk.random);
  if ('numbers' in search) {
    const { numbers } = search;
    const admission = engine.admit(needs, numbers.length, inDoubt ? 'free-room' : 'eviction', skip);
    if (admission) return stake(admission, numbers, needs, trial);
    return inDoubt
      ? undefined
      : { reason: withRemarkOnEviction(engine.explain(needs, numbers.length), needs, desk) };
  }
  const placements: Proposal[] = [];
  for (const mover of search.movers) {
    const to = engine.relocate(mover, needs, skip);
    if (!to) return inDoubt ? undefined : { reason: engine.explainRelocation(mover, needs) };
    trial.hold(inboundOf(mover, to), needs.memberships);
    placements.push(to);
  }
  return { placements };
}

function withRemarkOnEviction(reason: Reason, { rank }: Needs, { fleet }: Desk): Reason {
  if (reason.code !== 'no-capacity' || !fleet.hasPreemptibleBelow(rank.priority)) return reason;
  const remark = fleet.policy.preemption
    ? 'evicting lower priorities would not make it fit'
    : 'the policy has preemption off';
  return { ...reason, message: `${reason.message}; ${remark}` };
}

export function invalid(matter: Matter, reason: Reason): Ruling {
  const { key, value } = matter.record;
  const keyText = key?.toString('base64', 0, DEAD_LETTER_BYTES) ?? null;
  return { claim: { type: 'invalid', ...headerOf(matter), reason, key: keyText, record: excerptOf(value) } };
}

function headerOf({ parsed, source }: Matter): Pick<RequestClaim, 'v' | 'id' | 'workload' | 'source'> {
  const { id, workload } = parsed.ok ? labelOf(parsed.message) : parsed.label;
  return { v: 1, id: id ?? formatPosition({ topic: 'requests', ...source }), workload, source };
}
