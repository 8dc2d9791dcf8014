import { getOrInsert, groupBy } from '@berth/base';
import {
  type Arrangement,
  awaitsCleaning,
  byQueueOrder,
  type Consumer,
  countMovesOff,
  gangWaitsWith,
  hasPlannedMove,
  hasSpareRoom,
  holdOnDomainChange,
  type InstanceEntity,
  independentParts,
  isAdmitted,
  isWaitingBoot,
  mayReclaimSharedLimit,
  mayRelocate,
  mayShed,
  mayStartMoves,
  moverOf,
  mustLeave,
  type PlacedTask,
  type Provider,
  stillValid,
  taskOf,
} from '@berth/state';
import { hostsToSkip, type InFlightClaims } from '../claims/claim-protocol.ts';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import { arrangementDecision, isAsReserved, moveReservations, sheddingDecision } from './arrangement-claims.ts';
import type { BudgetHolds } from './budget-holds.ts';
import { type Attempt, type ConsumerHandler, ConsumerQueue } from './consumer-queue.ts';
import type { LeavingInstances } from './leaving-instances.ts';
import type { EquivalenceClass } from './peers.ts';
import type { RecoveryPlan } from './recovery-plan.ts';
import { cancellation } from './reservations.ts';

/** Planning blocks the event loop, so a plan has at most this many consumers. */
const MAX_PLANNED = 4096;
/** Of a class that has failed before or has a budget, few are likely to go now. The next plan takes the rest. */
const MAX_PLANNED_IF_FEW_GO = 64;

/**
 * Places waits and moves instances, in queue order. Like a boot, each may evict lower priorities. When it comes to an
 * instance that has lost its host or must leave it, it first plans for all such instances together.
 */
export class Placing implements ConsumerHandler {
  readonly queue: ConsumerQueue;
  readonly #scheduling: SchedulingContext;
  readonly #inFlight: InFlightClaims;
  readonly #leaving: LeavingInstances;
  readonly #plan: RecoveryPlan;
  readonly #holds: BudgetHolds;
  /** A cache of `countMovesOff`, which reads all of a provider's instances. */
  readonly #movesOff = new Map<Provider, number>();

  constructor(
    scheduling: SchedulingContext,
    inFlight: InFlightClaims,
    leaving: LeavingInstances,
    plan: RecoveryPlan,
    holds: BudgetHolds,
  ) {
    this.#scheduling = scheduling;
    this.#inFlight = inFlight;
    this.#leaving = leaving;
    this.#plan = plan;
    this.#holds = holds;
    this.queue = new ConsumerQueue(scheduling, leaving, this);
  }

  startRound(): void {
    this.#recountMoves();
  }

  appliesTo(consumer: Consumer): boolean {
    if (this.#hasClaimFor(consumer)) return false;
    if (consumer.type === 'wait') return consumer.startAt === undefined;
    if (this.#awaitsBudget(consumer)) return hasPlannedMove(consumer);
    if (!hasPlannedMove(consumer)) return true;
    return this.#plan.covers(consumer) || this.#mayStart([consumer]);
  }

  isEligible(consumer: Consumer): boolean {
    const { fleet } = this.#scheduling;
    return isAdmitted(consumer, fleet) || mayReclaimSharedLimit(taskOf(consumer, fleet), fleet);
  }

  mayFitWhenPeersFail(consumer: Consumer): boolean {
    const isToShed = consumer.type === 'instance' && this.#leaving.isToShed(consumer);
    // The room that is reserved for a tenant's boot is held against its earlier boots too.
    const { blockers, seniority } = consumer.reservation ?? {};
    const isPartOfGang = gangWaitsWith(consumer, this.#scheduling.fleet).length > 0;
    return isToShed || hasPlannedMove(consumer) || blockers === 0 || seniority !== undefined || isPartOfGang;
  }

  attempt(consumer: Consumer, peers: EquivalenceClass): Attempt {
    const { fleet } = this.#scheduling;
    if (!fleet.isCounted(consumer) || (consumer.type === 'instance' && !mustLeave(consumer, fleet))) return [];
    if (consumer.type === 'instance' && this.#awaitsBudget(consumer)) return this.#giveUpRoom([consumer]);
    const found = this.#mayPlace(consumer) ? this.#arrangementFor(consumer, peers) : undefined;
    if (found) return this.#decisionsFor(this.#ownPartOf(found, consumer), consumer);
    if (consumer.type === 'wait') return 'failed';
    if (this.#leaving.isToShed(consumer) && this.#mayEvict(consumer)) return [sheddingDecision(consumer, fleet)];
    return hasPlannedMove(consumer) ? [cancellation(consumer, fleet)] : 'failed';
  }

  #arrangementFor(consumer: Consumer, peers: EquivalenceClass): Arrangement | undefined {
    const { engine, fleet, random } = this.#scheduling;
    const conflicts = this.#inFlight.conflictsOf(consumer);
    if (!isAdmitted(consumer, fleet))
      return engine.arrangeInSharedLimit(
        [consumer, ...gangWaitsWith(consumer, fleet)].map((each) => taskOf(each, fleet)),
      );
    const alone = (): Arrangement | undefined => engine.arrangeConsumer(consumer, hostsToSkip(conflicts, random));
    const { definition, rank } = fleet.policy.spare && consumer.type === 'wait' ? taskOf(consumer, fleet).needs : {};
    const restart = rank?.usesSpareRoom ? engine.arrangeRestart(consumer, hostsToSkip(conflicts, random)) : undefined;
    if (restart) return restart;
    // The joint plan doesn't keep spare room.
    if (definition && !rank?.usesSpareRoom && hasSpareRoom(definition, fleet.policy)) return alone();
    if (!this.#plan.covers(consumer)) {
      if (!this.#mightFitNow(consumer, peers)) return undefined;
      if (isWaitingBoot(consumer) || conflicts > 1) return alone();
      const asReserved = hasPlannedMove(consumer) ? alone() : undefined;
      if (asReserved?.tasks.every((task) => task.consumer !== consumer || isAsReserved(task))) return asReserved;
      this.#planAll(peers);
    }
    const planned = this.#plan.take(consumer);
    return planned === 'outdated' ? alone() : planned;
  }

  /** Plans for all that is still to be tried in this pass, apart from boots. */
  #planAll(current: EquivalenceClass): void {
    const entries = [...this.queue.activeClasses()].flatMap((peers) => {
      const hasFailed = peers.changedSinceFailure() !== undefined;
      const taken = [];
      for (const { consumer, rank } of peers.inOrder()) {
        const isHopeless = taken.length === 0 && peers !== current && !this.#mightFitNow(consumer, peers);
        const fewGo = hasFailed || (consumer.type === 'instance' && this.#holds.hasBudget(consumer));
        const limit = fewGo ? MAX_PLANNED_IF_FEW_GO : MAX_PLANNED;
        if (isWaitingBoot(consumer) || isHopeless || taken.length >= limit) break;
        if (this.#mayPlace(consumer) && isAdmitted(consumer, this.#scheduling.fleet))
          taken.push({ consumer, rank, peers });
      }
      return taken;
    });
    const chosen = entries.sort((a, b) => byQueueOrder(a.rank, b.rank)).slice(0, MAX_PLANNED);
    const classes = [...groupBy(chosen, ({ peers }) => peers).values()].map((each) =>
      each.map(({ consumer }) => consumer),
    );
    // The moves that are planned but not started may have to change places with the new ones.
    const known = new Set(classes.flat());
    const reserved = this.#leaving.reserved().filter((instance) => !known.has(instance) && this.#mayPlace(instance));
    this.#plan.make([...classes, ...reserved.map((instance) => [instance])]);
    for (const { workload } of reserved) this.queue.markChanged(workload);
  }

  #decisionsFor(arrangement: Arrangement, consumer: Consumer): BackgroundDecision[] {
    const { fleet } = this.#scheduling;
    const { tasks } = arrangement;
    const movers = tasks.flatMap((task): InstanceEntity | [] => moverOf(task) ?? []);
    if (consumer.type === 'instance' && movers.length === tasks.length) {
      if (this.#holds.holdOn(consumer, movers)) return this.#giveUpRoom(movers);
      if (!this.#mayStart(movers)) return moveReservations(arrangement, fleet);
    }
    if (movers.length > 0) this.#recountMoves();
    // The plan has no boots, so it may have left something out for the reservation that now ends.
    if (isWaitingBoot(consumer) && consumer.reservation) this.#plan.clear();
    return [arrangementDecision(arrangement, consumer, fleet)];
  }

  /** Members that need not move together go one by one if they have a budget. */
  #ownPartOf(arrangement: Arrangement, consumer: Consumer): Arrangement {
    const { fleet } = this.#scheduling;
    const hasBudget = (task: PlacedTask): boolean =>
      task.consumer?.type === 'instance' && this.#holds.hasBudget(task.consumer);
    if (arrangement.tasks.length === 1 || !arrangement.tasks.some(hasBudget)) return arrangement;
    const own = independentParts(arrangement, fleet).find(({ tasks }) =>
      tasks.some((task) => task.consumer === consumer),
    );
    return own && own !== arrangement ? (stillValid(own, fleet) ?? own) : arrangement;
  }

  /** An instance to shed is still tried if its budget is stalled, because it is evicted if no host has room for it. */
  #awaitsBudget(instance: InstanceEntity): boolean {
    const hold = this.#holds.holdOn(instance);
    return hold !== undefined && !(hold.isStalled && this.#leaving.isToShed(instance));
  }

  /** Not if only its budget keeps its affinity group from moving, since the group would follow its restart. */
  #mayEvict(instance: InstanceEntity): boolean {
    const { engine, fleet } = this.#scheduling;
    if (!mayShed(instance, fleet)) return false;
    return !holdOnDomainChange(instance, fleet) || engine.explainConsumer(instance)?.code !== 'move-budget';
  }

  /** A budget may hold a move back for any length of time, so its destination is not reserved meanwhile. */
  #giveUpRoom(movers: readonly InstanceEntity[]): BackgroundDecision[] {
    return movers
      .filter((mover) => hasPlannedMove(mover) && !this.#hasClaimFor(mover))
      .map((mover) => cancellation(mover, this.#scheduling.fleet));
  }

  #recountMoves(): void {
    this.#movesOff.clear();
    this.#holds.recount();
  }

  /** False only if the consumer has failed before, and no change since then can have helped it. */
  #mightFitNow(consumer: Consumer, peers: EquivalenceClass): boolean {
    const { engine, fleet } = this.#scheduling;
    const changed = peers.changedSinceFailure();
    if (!changed || (consumer.type === 'instance' && changed.some(({ name }) => name === consumer.host))) return true;
    const mode = awaitsCleaning(consumer, fleet) ? 'free-capacity' : 'eviction';
    return engine.mightFitNow(taskOf(consumer, fleet), mode, changed);
  }

  #mayPlace(consumer: Consumer): boolean {
    const { fleet } = this.#scheduling;
    if (!fleet.isCounted(consumer) || this.#hasClaimFor(consumer)) return false;
    return consumer.type === 'wait' || (mayRelocate(consumer, fleet) && mustLeave(consumer, fleet));
  }

  #hasClaimFor(consumer: Consumer): boolean {
    return (
      this.#inFlight.hasClaimFor(consumer, 'landing', 'relocation', 'shedding') ||
      (consumer.type === 'instance' && this.#inFlight.hasClaimFor(consumer, 'reservation'))
    );
  }

  #mayStart(instances: readonly InstanceEntity[]): boolean {
    const { fleet } = this.#scheduling;
    return mayStartMoves(instances, fleet, (provider) =>
      getOrInsert(this.#movesOff, provider, () => countMovesOff(provider, fleet)),
    );
  }
}
