import {
  type ClaimOf,
  definitionOf,
  type InstanceEntity,
  numbersFor,
  type Proposal,
  type Reason,
  type Request,
  type RequestClaim,
  type RequestOf,
  type Sighting,
} from '@berth/contracts';
import type { Engine } from '@berth/engine';
import {
  allFit,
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
  type Turf,
} from '@berth/fleet';
import { reasonForPlugin } from '@berth/plugins';
import type { Desk } from './desk.ts';
import type { Matter } from './matter.ts';
import { FREEING } from './precedence.ts';
import { headerOf, hostsToSkip, invalid, MOST_LOSSES, type Ruling, sightingOf, stake } from './ruling.ts';

/** What a request needs found: places for new instances of these numbers, other hosts for these movers, or a plan. */
type Search =
  | { readonly needs: Needs; readonly numbers: readonly number[] }
  | { readonly needs: Needs; readonly movers: readonly InstanceEntity[] }
  | { readonly aim: RequestOf<'rebalance'> };

type Finding =
  | { type: 'claim'; placements: Proposal[]; evicts?: Sighting[] }
  | ({ type: 'plan' } & Pick<ClaimOf<'plan'>, 'moves' | 'before' | 'after' | 'cut'>)
  | { type: 'refusal'; reason: Reason }
  | { type: 'referral' };

/**
 * How a request becomes a claim. Whatever needs no search is referred to placement-state, which has the last word.
 * While `inDoubt`, the room that there is may be about to grow, so it gives nothing rather than refuse or evict.
 */
export function decide(matter: Matter, desk: Desk, inDoubt: boolean): Ruling | undefined {
  const { parsed, sitting } = matter;
  if (!parsed.ok) return invalid(matter, parsed.reason);
  const request = parsed.message;
  const trial = new Trial(desk.fleet);
  let keepsTrial = false;
  try {
    const search = searchFor(request, trial, desk.turf);
    const finding = search ? find(search, matter, desk, trial, inDoubt) : { type: 'referral' as const };
    if (!finding) return undefined;
    if (search && 'numbers' in search && !request.dryRun && matter.losses === 0)
      desk.engine.observe(search.needs, search.numbers.length);
    const claim: RequestClaim = Object.assign(finding, headerOf(matter), { request });
    // A referral that comes to nothing undermines no later refusal, so only room that it frees is counted on.
    const counts = finding.type === 'referral' ? matter.precedence === FREEING : finding.type !== 'refusal';
    keepsTrial = counts && (!request.dryRun || sitting?.isRehearsal === true);
    if (keepsTrial && request.dryRun) sitting?.keep(trial);
    if (!keepsTrial || request.dryRun) return { claim };
    return { claim, trial, priority: search && ('needs' in search ? search.needs.rank.priority : 0) };
  } catch (error) {
    return { claim: { type: 'refusal', reason: reasonForPlugin(error), ...headerOf(matter), request } };
  } finally {
    if (!keepsTrial) trial.undo();
  }
}

function searchFor(request: Request, trial: Trial, turf: Turf | undefined): Search | undefined {
  if (request.type === 'batch') return undefined;
  if (request.type === 'rebalance') return { aim: request };
  const { fleet } = trial;
  const workload = fleet.workload(request.workload);
  if (request.type === 'boot') {
    const needs = needsOf(definitionOf(request), { turf });
    return workload || objectionTo(needs, fleet) ? undefined : { needs, numbers: numbersFor(request) };
  }
  if (!workload || request.type === 'release') return undefined;
  if (request.type === 'update') {
    const { definition, growth } = revisionBy(request, workload);
    if (growth.length === 0 || isUnplaced(workload)) return undefined;
    return { needs: needsOf(definition, { workload: request.workload, turf }), numbers: growth };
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
  { losses, planned }: Matter,
  desk: Desk,
  trial: Trial,
  inDoubt: boolean,
): Finding | undefined {
  if (losses >= MOST_LOSSES) {
    const message = `other schedulers took the chosen room ${losses} times; send the request again under a new id`;
    return { type: 'refusal', reason: { code: 'contention', message } };
  }
  const { engine, fleet } = desk;
  if ('aim' in search) return inDoubt ? undefined : planFor(search.aim, engine, trial);
  const { needs } = search;
  const skip = hostsToSkip(losses, desk.random);
  const refusal = (why: () => Reason): Finding | undefined =>
    inDoubt ? undefined : { type: 'refusal', reason: why() };
  if ('numbers' in search) {
    const { numbers } = search;
    // The fleet may have changed since the plan was made.
    const admission =
      planned && allFit(planned, needs, fleet)
        ? { placements: [...planned], victims: [] }
        : engine.admit(needs, numbers.length, inDoubt ? 'free-room' : 'eviction', skip);
    if (admission) return { type: 'claim', ...stake(admission, numbers, needs, trial) };
    return refusal(() => withRemarkOnEviction(engine.explain(needs, numbers.length), needs, desk));
  }
  const placements: Proposal[] = [];
  for (const mover of search.movers) {
    const to = engine.relocate(mover, needs, skip);
    if (!to) return refusal(() => engine.explainRelocation(mover, needs));
    trial.hold(inboundOf(mover, to), needs.memberships);
    placements.push(to);
  }
  return { type: 'claim', placements };
}

function planFor(aim: RequestOf<'rebalance'>, engine: Engine, trial: Trial): Finding {
  const { moves, ...measures } = engine.rebalance(aim);
  for (const { instance, to, needs } of moves) trial.hold(inboundOf(instance, to), needs.memberships);
  return {
    type: 'plan',
    moves: moves.map(({ instance, to }) => ({ ...sightingOf(instance), to })),
    ...measures,
  };
}

function withRemarkOnEviction(reason: Reason, { rank }: Needs, { fleet }: Desk): Reason {
  if (reason.code !== 'no-capacity' || !fleet.hasPreemptibleBelow(rank.priority)) return reason;
  const remark = fleet.policy.preemption
    ? 'evicting lower priorities would not make it fit'
    : 'the policy has preemption off';
  return { ...reason, message: `${reason.message}; ${remark}` };
}
