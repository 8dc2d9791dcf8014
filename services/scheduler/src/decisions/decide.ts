import { didYouMean, initialInstanceNumbers, type Reason, type Request, type RequestOf } from '@berth/api';
import type { Clock } from '@berth/base';
import { type Engine, explainResize, reasonForPluginError, withRemarks } from '@berth/engine';
import {
  type Arrangement,
  assumeArrangement,
  assumeResize,
  bookingOf,
  type ClaimOf,
  checkAdmissionOfResize,
  checkAdmissionOfTask,
  checkNamedProviders,
  checkNewWorkload,
  checkResizable,
  checkSpareRoom,
  checkUpdate,
  type Fleet,
  firstSteps,
  lookUpWorkload,
  mayReclaimSharedLimit,
  needsOfBoot,
  needsOfGrowth,
  needsOfResize,
  planMove,
  planResize,
  planUpdate,
  type RequestClaim,
  resizeFits,
  type Shard,
  stayChangesOf,
  stillValid,
  type Task,
  TentativeChanges,
  type Workload,
} from '@berth/state';
import { checkRetryLimit, hostsToSkip } from '../claims/claim-protocol.ts';
import { arrangementFieldsOf, claimHeader, type Decision, invalidDecision } from '../claims/decision.ts';
import { type PendingRequest, TAKES_NO_CAPACITY } from '../queue/pending-request.ts';

export interface SchedulingContext {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly random: () => number;
  readonly clock: Clock;
  /**
   * The hosts that this scheduler prefers, to avoid conflicts. Undefined if it is the only scheduler, or has only one
   * request, which then gets the best host of the whole fleet.
   */
  readonly shard: Shard | undefined;
}

const SEARCH_LIMIT: Reason = {
  code: 'search-limit',
  message: 'the search reached its bound before it had tried every arrangement, so there may be room',
};

/** What the engine must find for a request. If admission refuses it, that is nothing, or room in a limit. */
type Search =
  | { readonly type: 'place'; readonly task: Task }
  | { readonly type: 'book'; readonly task: Task }
  | { readonly type: 'refuse'; readonly reason: Reason }
  | { readonly type: 'reclaim'; readonly task: Task; readonly reason: Reason }
  | { readonly type: 'move'; readonly tasks: readonly Task[] }
  | { readonly type: 'resize'; readonly request: RequestOf<'resize'>; readonly workload: Workload }
  | { readonly type: 'rebalance'; readonly request: RequestOf<'rebalance'> };

/** A claim without the fields that identify its request. */
type ClaimBody =
  | ({ type: 'claim' } & Pick<ClaimOf<'claim'>, 'placements' | 'with' | 'evicts'>)
  | ({ type: 'plan' } & Pick<ClaimOf<'plan'>, 'moves' | 'before' | 'after' | 'cut'>)
  | { type: 'refusal'; reason: Reason }
  | { type: 'referral' };

/**
 * Turns one request into a claim. A request that needs no search is passed through to placement-state as a `referral`.
 * If `mayGainCapacity`, claims in flight could still free capacity, so it returns undefined rather than refuse or
 * evict.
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
      : withoutSearch(request, scheduling.fleet);
    if (!body) return undefined;
    if (search?.type === 'place' && !request.dryRun && pending.conflicts === 0 && !pending.expired)
      scheduling.engine.observe(search.task.needs, search.task.instances.length);
    const claim: RequestClaim = Object.assign(body, claimHeader(pending), { request });
    // A resize in place is a referral. Keep its tentative changes only if it shrinks: a later refusal must not rely on
    // growth that placement-state may still refuse.
    const changesUsage = body.type === 'referral' ? pending.priority === TAKES_NO_CAPACITY : body.type !== 'refusal';
    keepsChanges = changesUsage && (!request.dryRun || solverBatch?.isDryRun === true);
    if (keepsChanges && request.dryRun) solverBatch?.keepDryRunChanges(tentative);
    if (!keepsChanges || request.dryRun) return { claim };
    return { claim, tentative, priority: search && pending.priority };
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
  if (request.type === 'batch' || request.type === 'release' || request.type === 'rebalance.cancel') return undefined;
  if (request.type === 'rebalance') return { type: 'rebalance', request };
  const { fleet } = tentative;
  const { workload, reason } = lookUpWorkload(request, fleet);
  if (request.type === 'boot') {
    const needs = needsOfBoot(request, fleet, { shard });
    if (workload || reason) return undefined;
    const refusal = checkNewWorkload(needs, fleet);
    // placement-state's clock may be behind ours, and it would then reject a referral again and again.
    if (refusal) return refusal.code === 'expired' ? refusalFor(refusal) : undefined;
    const task = { needs, instances: initialInstanceNumbers(request) };
    const overQuota = checkAdmissionOfTask(task, fleet);
    if (overQuota && mayReclaimSharedLimit(task, fleet)) return { type: 'reclaim', task, reason: overQuota };
    return refusalFor(overQuota) ?? { type: needs.startAt === undefined ? 'place' : 'book', task };
  }
  if (!workload || workload.entity.definition.managedBy !== undefined) return undefined;
  if (request.type === 'update') {
    const plan = planUpdate(request, workload, fleet);
    if (plan.toAdd.length === 0 || plan.joinsWait) return undefined;
    const task = { needs: needsOfGrowth(plan, workload, fleet, shard), instances: plan.toAdd };
    return refusalFor(checkUpdate(plan, workload, fleet)) ?? { type: 'place', task };
  }
  if (request.type === 'move') {
    const plan = planMove(request, workload, fleet);
    return 'reason' in plan || plan.toMove.length === 0 ? undefined : { type: 'move', tasks: plan.toMove };
  }
  if (checkResizable(request, workload, fleet)) return undefined;
  const overQuota = checkAdmissionOfResize(request, workload, fleet);
  if (overQuota) return refusalFor(overQuota);
  if (!resizeFits(request, workload, [], fleet)) return { type: 'resize', request, workload };
  planResize(request, workload, tentative);
  return undefined;
}

function refusalFor(reason: Reason | undefined): Search | undefined {
  return reason && { type: 'refuse', reason };
}

/** placement-state refuses an unknown provider by itself, but has no time to look for a similar name. */
function withoutSearch(request: Request, fleet: Fleet): ClaimBody {
  const reason =
    (request.type === 'boot' || request.type === 'move') && checkNamedProviders(request, fleet, didYouMean);
  return reason && !(request.type === 'boot' && lookUpWorkload(request, fleet).workload)
    ? { type: 'refusal', reason }
    : { type: 'referral' };
}

function runSearch(
  search: Search,
  pending: PendingRequest,
  { engine, fleet, random }: SchedulingContext,
  tentative: TentativeChanges,
  mayGainCapacity: boolean,
): ClaimBody | undefined {
  const reason = pending.expired ?? checkRetryLimit(pending.conflicts);
  if (reason) return { type: 'refusal', reason };
  if (search.type === 'refuse') return mayGainCapacity ? undefined : { type: 'refusal', reason: search.reason };
  if (search.type === 'rebalance')
    return mayGainCapacity ? undefined : planRebalance(search.request, engine, tentative);
  const skip = hostsToSkip(pending.conflicts, random);
  if (search.type === 'book') return book(search.task, skip, engine, tentative, mayGainCapacity);
  const mayEvict = !mayGainCapacity;
  let found: Arrangement | undefined;
  if (search.type === 'place')
    found = asPlanned(search.task, pending, fleet) ?? engine.place(search.task, mayEvict, skip);
  else if (search.type === 'reclaim') found = mayEvict ? engine.arrangeInSharedLimit([search.task], skip) : undefined;
  else if (search.type === 'move') found = engine.arrange(search.tasks, false, skip);
  else found = engine.arrangeResize(search.request, search.workload, mayEvict, skip);
  if (!found) return mayGainCapacity ? undefined : { type: 'refusal', reason: explain(search, engine, fleet) };

  if (search.type === 'resize') assumeResize(search.request, search.workload, found, tentative);
  assumeArrangement(search.type === 'resize' ? { ...found, victims: [] } : found, tentative);
  // The members of its affinity groups that go along come after the request's own instances.
  const own =
    search.type === 'resize'
      ? found.tasks.filter(({ needs }) => needs.workload === search.workload.entity.workload)
      : found.tasks.slice(0, search.type === 'move' ? search.tasks.length : 1);
  return { type: 'claim', ...arrangementFieldsOf(found, own) };
}

/** The fleet may have changed since the plan was made. */
function asPlanned(
  task: Task,
  { plannedPlacements, plannedVictims = [] }: PendingRequest,
  fleet: Fleet,
): Arrangement | undefined {
  const planned =
    plannedPlacements &&
    stillValid({ tasks: [{ ...task, placements: plannedPlacements }], victims: plannedVictims }, fleet);
  return planned && !checkSpareRoom(planned.tasks, fleet) ? planned : undefined;
}

function explain(
  search: Extract<Search, { type: 'place' | 'reclaim' | 'move' | 'resize' }>,
  engine: Engine,
  fleet: Fleet,
): Reason {
  if (search.type === 'reclaim') return search.reason;
  if (search.type !== 'resize' && engine.spareRoomReason) return engine.spareRoomReason;
  if (search.type === 'move') return engine.explainTasks(search.tasks) ?? SEARCH_LIMIT;
  if (search.type === 'place') {
    const { needs, instances } = search.task;
    return withRemarks(engine.explain(needs, instances.length), needs, fleet);
  }
  const reason = TentativeChanges.whatIf(fleet, (tentative) => {
    const plan = planResize(search.request, search.workload, tentative);
    if ('reason' in plan) return plan.reason;
    const noMove = engine.explainTasks(plan.toMove) ?? SEARCH_LIMIT;
    return explainResize(plan.toMove, noMove, fleet, (host, needs) => engine.bottleneckOn(host, needs) !== undefined);
  });
  return withRemarks(reason, needsOfResize(search.request, search.workload, fleet), fleet);
}

function planRebalance(request: RequestOf<'rebalance'>, engine: Engine, tentative: TentativeChanges): ClaimBody {
  const plan = engine.rebalance(request);
  assumeArrangement({ tasks: firstSteps(plan.moves, request, tentative.fleet), victims: [] }, tentative);
  return { type: 'plan', ...plan };
}

function book(
  task: Task,
  skip: number,
  engine: Engine,
  tentative: TentativeChanges,
  mayGainCapacity: boolean,
): ClaimBody | undefined {
  const { needs, instances } = task;
  const { definition, endsAt, rank } = needs;
  const placed = engine.book(task, skip)?.tasks[0];
  if (!placed && mayGainCapacity) return undefined;
  if (!placed)
    return { type: 'refusal', reason: engine.spareRoomReason ?? engine.explainBooking(needs, instances.length) };
  tentative.changeStays(stayChangesOf([placed], tentative.fleet));
  const entity = { type: 'workload', workload: '', id: '', arrival: rank.arrival, definition, endsAt } as const;
  tentative.reserve(bookingOf(placed, entity.workload, tentative.fleet.time), entity);
  return { type: 'claim', placements: [...placed.placements] };
}
