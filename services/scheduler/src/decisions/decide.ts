import { definitionOf, initialInstanceNumbers, type Reason, type Request, type RequestOf } from '@berth/api';
import { type Engine, reasonForPluginError } from '@berth/engine';
import {
  allFit,
  type ClaimOf,
  checkNewWorkload,
  type Fleet,
  type InstanceEntity,
  type InstanceRef,
  inboundOccupant,
  isBootWaiting,
  type Needs,
  needsOf,
  needsOfMove,
  type Proposal,
  planMove,
  planResize,
  planUpdate,
  type RequestClaim,
  type Shard,
  TentativeChanges,
} from '@berth/state';
import { checkRetryLimit, hostsToSkip } from '../claims/claim-protocol.ts';
import { assumePlacements, claimHeader, type Decision, instanceRefOf, invalidDecision } from '../claims/decision.ts';
import { type PendingRequest, TAKES_NO_CAPACITY } from '../queue/pending-request.ts';

export interface SchedulingContext {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly random: () => number;
  /**
   * The hosts that this scheduler prefers, to avoid conflicts. Undefined if it is the only scheduler, or has only one
   * request, which then gets the best host of the whole fleet.
   */
  readonly shard: Shard | undefined;
}

/** What the engine must find for a request: hosts for new instances, new hosts for placed ones, or a rebalance plan. */
type Search =
  | { readonly type: 'place'; readonly needs: Needs; readonly instanceNumbers: readonly number[] }
  | { readonly type: 'move'; readonly needs: Needs; readonly toMove: readonly InstanceEntity[] }
  | { readonly type: 'rebalance'; readonly request: RequestOf<'rebalance'> };

/** A claim without the fields that identify its request. */
type ClaimBody =
  | { type: 'claim'; placements: Proposal[]; evicts?: InstanceRef[] }
  | ({ type: 'plan' } & Pick<ClaimOf<'plan'>, 'moves' | 'before' | 'after' | 'cut'>)
  | { type: 'refusal'; reason: Reason }
  | { type: 'referral' };

/**
 * Turns one request into a claim. A request that needs no search is passed through to placement-state as a `referral`.
 * If `mayGainCapacity`, claims in flight could still free capacity, so it returns undefined rather than refuse or evict.
 */
export function decide(
  pending: PendingRequest,
  scheduling: SchedulingContext,
  mayGainCapacity: boolean,
): Decision | undefined {
  const { parsed, solverBatch } = pending;
  if (!parsed.ok) return invalidDecision(pending, parsed.reason);
  const request = parsed.message;
  const tentative = new TentativeChanges(scheduling.fleet);
  let keepsChanges = false;
  try {
    const search = searchFor(request, tentative, scheduling.shard);
    const body = search
      ? runSearch(search, pending, scheduling, tentative, mayGainCapacity)
      : { type: 'referral' as const };
    if (!body) return undefined;
    if (search?.type === 'place' && !request.dryRun && pending.conflicts === 0)
      scheduling.engine.observe(search.needs, search.instanceNumbers.length);
    const claim: RequestClaim = Object.assign(body, claimHeader(pending), { request });
    // A resize in place is a referral. Keep its tentative changes only if it shrinks: a later refusal must not rely on
    // growth that placement-state may still refuse.
    const changesUsage = body.type === 'referral' ? pending.priority === TAKES_NO_CAPACITY : body.type !== 'refusal';
    keepsChanges = changesUsage && (!request.dryRun || solverBatch?.isDryRun === true);
    if (keepsChanges && request.dryRun) solverBatch?.keepDryRunChanges(tentative);
    if (!keepsChanges || request.dryRun) return { claim };
    return { claim, tentative, priority: search && ('needs' in search ? search.needs.rank.priority : 0) };
  } catch (error) {
    return {
      claim: { type: 'refusal', reason: reasonForPluginError(error), ...claimHeader(pending), request },
    };
  } finally {
    if (!keepsChanges) tentative.undo();
  }
}

/** Returns undefined if placement-state can answer the request by itself. */
function searchFor(request: Request, tentative: TentativeChanges, shard: Shard | undefined): Search | undefined {
  if (request.type === 'batch') return undefined;
  if (request.type === 'rebalance') return { type: 'rebalance', request };
  const { fleet } = tentative;
  const workload = fleet.workload(request.workload);
  if (request.type === 'boot') {
    const needs = needsOf(definitionOf(request), { shard });
    if (workload || checkNewWorkload(needs, fleet)) return undefined;
    return { type: 'place', needs, instanceNumbers: initialInstanceNumbers(request) };
  }
  if (!workload || request.type === 'release') return undefined;
  if (request.type === 'update') {
    const { definition, toAdd } = planUpdate(request, workload);
    if (toAdd.length === 0 || isBootWaiting(workload)) return undefined;
    return {
      type: 'place',
      needs: needsOf(definition, { workload: request.workload, shard }),
      instanceNumbers: toAdd,
    };
  }
  if (request.type === 'move') {
    const plan = planMove(request, workload, fleet);
    if ('reason' in plan || plan.toMove.length === 0) return undefined;
    return { type: 'move', needs: needsOfMove(request, workload.entity.definition), toMove: plan.toMove };
  }
  const plan = planResize(request, workload, tentative);
  if ('reason' in plan || plan.toMove.length === 0) return undefined;
  return { type: 'move', needs: needsOf(plan.definition), toMove: plan.toMove };
}

function runSearch(
  search: Search,
  { conflicts, solverPlacements }: PendingRequest,
  { engine, fleet, random }: SchedulingContext,
  tentative: TentativeChanges,
  mayGainCapacity: boolean,
): ClaimBody | undefined {
  const reason = checkRetryLimit(conflicts);
  if (reason) return { type: 'refusal', reason };
  if (search.type === 'rebalance')
    return mayGainCapacity ? undefined : planRebalance(search.request, engine, tentative);
  const { needs } = search;
  const skip = hostsToSkip(conflicts, random);
  const refusal = (explain: () => Reason): ClaimBody | undefined =>
    mayGainCapacity ? undefined : { type: 'refusal', reason: explain() };
  if (search.type === 'place') {
    const { instanceNumbers } = search;
    // The fleet may have changed since the solver made its plan.
    const found =
      solverPlacements && allFit(solverPlacements, needs, fleet)
        ? { placements: [...solverPlacements], victims: [] }
        : engine.findWithPreemption(
            needs,
            instanceNumbers.length,
            mayGainCapacity ? 'free-capacity' : 'eviction',
            skip,
          );
    if (found) return { type: 'claim', ...assumePlacements(found, instanceNumbers, needs, tentative) };
    return refusal(() => withPreemptionRemark(engine.explain(needs, instanceNumbers.length), needs, fleet));
  }
  const placements: Proposal[] = [];
  for (const instance of search.toMove) {
    const to = engine.findDestination(instance, needs, skip);
    if (!to) return refusal(() => engine.explainNoDestination(instance, needs));
    tentative.add(inboundOccupant(instance, to), needs.memberships);
    placements.push(to);
  }
  return { type: 'claim', placements };
}

function planRebalance(request: RequestOf<'rebalance'>, engine: Engine, tentative: TentativeChanges): ClaimBody {
  const { moves, ...balance } = engine.rebalance(request);
  for (const { instance, to, needs } of moves) tentative.add(inboundOccupant(instance, to), needs.memberships);
  return {
    type: 'plan',
    moves: moves.map(({ instance, to }) => ({ ...instanceRefOf(instance), to })),
    ...balance,
  };
}

function withPreemptionRemark(reason: Reason, { rank }: Needs, fleet: Fleet): Reason {
  if (reason.code !== 'no-capacity' || !fleet.hasPreemptibleBelow(rank.priority)) return reason;
  const remark = fleet.policy.preemption
    ? 'evicting lower priorities would not make it fit'
    : 'the policy has preemption off';
  return { ...reason, message: `${reason.message}; ${remark}` };
}
