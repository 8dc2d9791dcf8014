import type { HostEvaluation, Reason, RequestOf } from '@berth/api';
import type { Clock, Steps } from '@berth/base';
import {
  type Arrangement,
  type Consumer,
  checkAdmissionOfTask,
  equivalenceKeyOf,
  type Fleet,
  gangWaitsWith,
  type Host,
  holdOnDomainChange,
  isWaitingBoot,
  mustKeepSpareRoom,
  type Needs,
  needsOfResize,
  type Proposal,
  type Provider,
  pendingWith,
  type Task,
  taskOf,
  unmovableReason,
  type Workload,
  withPlacements,
} from '@berth/state';
import { type Arrange, narrowedTo, type Placer } from './arrangement/placer.ts';
import { type JointPlan, planTogether } from './arrangement/plan.ts';
import { arrangeResize } from './arrangement/resize.ts';
import { arrangeConsumer, arrangeFirstOf, arrangeInSharedLimit, variantsOf } from './arrangement/units.ts';
import type { Cost } from './costs/costs.ts';
import { MixTracker } from './dense/mix-tracker.ts';
import { explainBooking } from './explain/booking.ts';
import { Diagnosis } from './explain/diagnosis.ts';
import { bottleneckOn, evaluateHost } from './explain/evaluate-host.ts';
import { explainRefusal } from './explain/explain.ts';
import { type PlacementResult, whyTasksFail, withGroupRemark } from './explain/tasks.ts';
import { PartialPlacement } from './multi-instance/partial-placement.ts';
import { findPlacements, placeMost } from './multi-instance/place-instances.ts';
import { mightFitNow } from './preemption/might-fit.ts';
import { type LaterPlacements, type PlacementsAndVictims, Preemptor } from './preemption/preemptor.ts';
import { type CapacitySource, expectedStartAfter, victimCriteriaFor } from './preemption/victim-candidates.ts';
import { SearchBudget } from './providers/search-budget.ts';
import { type RebalanceOptions, type RebalanceResult, rebalance } from './rebalance/rebalance.ts';
import type { PlacementContext } from './scoring/candidates.ts';
import { profileOf, type SchedulingProfile } from './scoring/profile.ts';
import { HostSelector } from './selection/host-selector.ts';
import { arrangeInSlices, prepareInSlices } from './slices/several-tasks.ts';
import { type Progress, SlicedSearch, SliceEnded } from './slices/sliced-search.ts';
import { keepingSpareRoom } from './spare/keeping.ts';
import { arrangeRestart, rebook } from './spare/restarts.ts';
import { SpareRoom } from './spare/spare-room.ts';

/**
 * Chooses hosts and providers for a request, and leaves the fleet unchanged. The `find` methods return placements for
 * all `count` instances or for none. One instance is placed in these steps:
 *
 * 1. Filter: a host must pass every constraint. Add a constraint to `CONSTRAINTS` in constraints/ of @berth/state.
 * 2. Fit: a search picks the providers in the host's tree and pools that supply each demand (providers/).
 * 3. Score: the host and its picks get the weighted sum of all costs. Add a cost to `COSTS` in costs/costs.ts.
 * 4. Select: the lowest cost wins, then the first name (selection/).
 *
 * scoring/ runs steps 1 to 3. Their results are cached by the request's shape, which is all that the rules read of a
 * request, so only changed hosts are evaluated again.
 *
 * A request for several instances repeats these steps and backtracks if needed (multi-instance/). If it doesn't fit,
 * `findWithPreemption` selects victims to evict (preemption/) and `explain` says why it is refused (explain/).
 *
 * The `arrange` methods place several different things at once, such as a drain or an affinity group, by searching over
 * those choices (arrangement/). They keep the policy's spare room (spare/). Inside `within`, a long search stops
 * now and then, and is resumed later (slices/).
 */
export class Engine {
  readonly #fleet: Fleet;
  readonly #selector = new HostSelector();
  readonly #preemptor = new Preemptor(this.#selector);
  readonly #pluginCosts: readonly Cost[];
  #profile: SchedulingProfile | undefined;
  readonly #mixTracker: MixTracker;
  readonly #spareRoom: SpareRoom;
  #search: SlicedSearch | undefined;
  /** Set if the last arrangement that was asked for would have fitted, but for the spare room. */
  spareRoomReason: Reason | undefined;

  constructor(fleet: Fleet, pluginCosts: readonly Cost[] = []) {
    this.#fleet = fleet;
    this.#pluginCosts = pluginCosts;
    this.#spareRoom = SpareRoom.of(fleet);
    this.#mixTracker = new MixTracker(fleet, () => this.#selector.clearCache());
  }

  get profile(): SchedulingProfile {
    if (this.#profile?.policy !== this.#fleet.policy) this.#profile = profileOf(this.#fleet, this.#pluginCosts);
    return this.#profile;
  }

  /** Runs one slice of `work`, in which any method below may throw `SliceEnded`. Outside it, each runs to its end. */
  within<Result>(search: SlicedSearch, work: () => Result): Result {
    this.#search = search;
    search.startSlice();
    try {
      return work();
    } finally {
      this.#search = undefined;
    }
  }

  /** Runs `work` to its end, and yields between its slices. */
  *inSteps<Result>(clock: Pick<Clock, 'now'>, work: () => Result): Steps<Result> {
    for (const search = new SlicedSearch(clock); ; yield) {
      try {
        return this.within(search, work);
      } catch (error) {
        if (!(error instanceof SliceEnded)) throw error;
      }
    }
  }

  /** The search that `within` is running a slice of. */
  get search(): SlicedSearch | undefined {
    return this.#search;
  }

  /** Places in free capacity. After a conflict with another scheduler, pass `skip` to skip that many best hosts. */
  find(needs: Needs, count: number, skip = 0): Proposal[] | undefined {
    return findPlacements(this.#contextFor(needs, count), count, this.#selector, skip);
  }

  /** The hosts with free capacity for one instance, best first. The fleet must not change meanwhile. */
  hostsInOrder(needs: Needs): Iterable<Host> {
    return this.#selector.hostsInOrder(this.#contextFor(needs));
  }

  /** Like `find`, but returns the reason if the request doesn't fit. */
  findOrExplain(needs: Needs, count: number, skip = 0): PlacementResult {
    const placements = this.find(needs, count, skip);
    return placements ? { placements } : { reason: this.explain(needs, count) };
  }

  /** Like `find`, but if free capacity is not enough it also selects the victims that must leave. */
  findWithPreemption(needs: Needs, count: number, mode: CapacitySource, skip = 0): PlacementsAndVictims | undefined {
    const placements = this.find(needs, count, skip);
    if (placements) return { placements, victims: [] };
    const criteria = victimCriteriaFor(needs, mode, this.#fleet);
    if (!criteria) return undefined;
    const context = { ...this.#contextFor(needs, 1, mode), progress: this.#progressOf(needs, count)?.nested(mode) };
    return this.#preemptor.preempt(context, count, criteria);
  }

  /** A cheap check before retrying a task that didn't fit: false if the `changed` hosts and pools can't help. */
  mightFitNow(task: Task, mode: CapacitySource, changed: readonly Provider[]): boolean {
    return (
      changed.length > 0 &&
      mightFitNow(task, mode, changed, this.#contextFor(task.needs), this.#preemptor, this.#selector)
    );
  }

  /** The places that will be free first, and the instances that have to leave them. For a booking, by its start. */
  findLater(needs: Needs, count: number, skip = 0): LaterPlacements | undefined {
    const find = (each: Needs): PlacementsAndVictims | undefined =>
      this.findWithPreemption(each, count, 'reservation', skip);
    const planner = needs.startAt === undefined ? undefined : this.#spareRoom.update();
    const found = planner ? rebook(needs, find, planner, this.#fleet) : find(needs);
    return found && { ...found, expectedStart: expectedStartAfter(found.victims, needs, this.#fleet) };
  }

  /** Explains why `find` returns nothing. This may scan every host. */
  explain(needs: Needs, count: number): Reason {
    const context = this.#contextFor(needs, count);
    return PartialPlacement.run(context, (partial) => {
      placeMost(partial, count, this.#selector);
      return explainRefusal(Diagnosis.of(context, this.#selector), context, partial.size, count);
    });
  }

  /** Like `explain`, on the fleet as it will be at the booking's start. */
  explainBooking(needs: Needs, count: number): Reason {
    return this.#unstoppable(() => explainBooking(needs, this.#fleet, () => this.explain(needs, count)));
  }

  evaluateHost(host: Host, needs: Needs): HostEvaluation {
    return evaluateHost(host, this.#contextFor(needs));
  }

  /** The constraint or resource class that a full host runs out of; undefined if the host could never fit. */
  bottleneckOn(host: Host, needs: Needs): string | undefined {
    return bottleneckOn(host, this.#contextFor(needs));
  }

  /**
   * Records a request for the `dense` strategy, which predicts future requests from recent ones. Call it after
   * deciding, so that a dry run gets the same answer.
   */
  observe(needs: Needs, count: number): void {
    this.#mixTracker.observe(needs.definition, count);
  }

  /** Like `findWithPreemption`, for the instances of one task. It keeps spare room, as `arrange` does. */
  place(task: Task, mayEvict: boolean, skip = 0): Arrangement | undefined {
    return this.#keepingSpareRoom([task], this.#finder(mayEvict ? 'eviction' : 'free-capacity', skip));
  }

  /** Like `findLater`, for a booking. Its victims are those that will have left. */
  book(task: Task, skip = 0): Arrangement | undefined {
    return this.#keepingSpareRoom([task], this.#finder('reservation', skip));
  }

  /** Places the tasks all or none. Other members of their hard affinity groups move along if that is the only way. */
  arrange(tasks: readonly Task[], mayEvict: boolean, skip = 0): Arrangement | undefined {
    return this.#keepingSpareRoom(tasks, (each) => {
      const work = (): Arrangement | undefined =>
        arrangeFirstOf(() => variantsOf(each, this.#fleet), mayEvict, this.#placer(skip));
      return this.#arranging('tasks', () => each.map(({ needs }) => needs), work);
    });
  }

  arrangeInSharedLimit(tasks: readonly Task[], skip = 0): Arrangement | undefined {
    return this.#keepingSpareRoom(tasks, (each) => {
      const work = (): Arrangement | undefined => arrangeInSharedLimit(each, this.#placer(skip));
      return this.#arranging('limit', () => each.map(({ needs }) => needs), work);
    });
  }

  arrangeResize(
    request: RequestOf<'resize'>,
    workload: Workload,
    mayEvict: boolean,
    skip = 0,
  ): Arrangement | undefined {
    const work = (): Arrangement | undefined => arrangeResize(request, workload, mayEvict, this.#placer(skip));
    return this.#arranging('resize', () => [needsOfResize(request, workload, this.#fleet)], work);
  }

  /** Places a wait or moves an instance, together with all that must go with it. */
  arrangeConsumer(consumer: Consumer, skip = 0): Arrangement | undefined {
    const work = (): Arrangement | undefined => arrangeConsumer(consumer, new Set(), this.#placer(skip));
    const task = taskOf(consumer, this.#fleet);
    // One boot is one search of the engine's, which keeps its progress.
    const isOneSearch = isWaitingBoot(consumer) && pendingWith(consumer, this.#fleet).length === 1;
    return this.#keepingSpareRoom(
      [task],
      this.#finder('eviction', skip),
      isOneSearch ? work : () => this.#arranging('consumer', () => [task.needs], work),
    );
  }

  /** For a wait that spare room was kept for, while that room is enough for all such waits. */
  arrangeRestart(wait: Consumer, skip = 0): Arrangement | undefined {
    const planner = this.#spareRoom.update(() => this.#search?.check());
    return planner && arrangeRestart(wait, () => this.arrangeConsumer(wait, skip), planner, this.#fleet);
  }

  /** Like `arrangeConsumer` for many at once. `classes` are lists of consumers with equal needs, in queue order. */
  planTogether(classes: ReadonlyArray<readonly Consumer[]>): JointPlan {
    const needs = (): Needs[] => classes.flatMap(([first]) => (first ? taskOf(first, this.#fleet).needs : []));
    return this.#arranging('plan', needs, () => planTogether(classes, this.#placer(0))) as JointPlan;
  }

  /** Explains why `arrange` finds no free capacity for the tasks. Returns undefined if it knows no reason. */
  explainTasks(tasks: readonly Task[]): Reason | undefined {
    const all = tasks.map(({ needs }) => needs);
    prepareInSlices(this.#search, 'diagnoses', all, (needs) =>
      Diagnosis.ofShape(this.#contextFor(needs), this.#selector),
    );
    const reason = this.#unstoppable(() =>
      whyTasksFail(tasks, this.#fleet, (needs, count) => this.findOrExplain(needs, count)),
    );
    return withGroupRemark(reason, tasks, this.#fleet);
  }

  /** Explains why the consumer can't be placed or moved now. Returns undefined if it can. */
  explainConsumer(consumer: Consumer): Reason | undefined {
    const unmovable = consumer.type === 'instance' ? unmovableReason(consumer, this.#fleet) : undefined;
    const task = taskOf(consumer, this.#fleet);
    const reason = unmovable ?? checkAdmissionOfTask(task, this.#fleet);
    if (reason || this.arrangeConsumer(consumer)) return reason;
    const hold = consumer.type === 'instance' && holdOnDomainChange(consumer, this.#fleet);
    if (hold && this.arrange([task], true)) return hold.reason;
    return (
      this.spareRoomReason ??
      this.explainTasks([task, ...gangWaitsWith(consumer, this.#fleet).map((each) => taskOf(each, this.#fleet))])
    );
  }

  rebalance(options: RebalanceOptions): RebalanceResult {
    const placer = this.#placer(0);
    this.#spareRoom.update(() => this.#search?.check());
    const find = (task: Task) => arrangeFirstOf(() => [[task]], false, placer)?.tasks[0]?.placements[0];
    return rebalance(options, this.#fleet, this.profile, find, this.#search);
  }

  #arranging<Result>(key: string, needs: () => readonly Needs[], work: () => Result | undefined): Result | undefined {
    const prepare = (): void =>
      prepareInSlices(this.#search, 'rankings', needs(), (each) => this.#selector.select(this.#contextFor(each)));
    return arrangeInSlices(this.#search, key, prepare, work);
  }

  #finder(source: CapacitySource, skip: number): Arrange {
    return (tasks) => {
      const task = tasks[0] as Task;
      const found = this.findWithPreemption(task.needs, task.instances.length, source, skip);
      return found && { tasks: [withPlacements(task, found.placements)], victims: found.victims };
    };
  }

  /** Only the `first` search is in slices. */
  #keepingSpareRoom(tasks: readonly Task[], arrange: Arrange, first = arrange): Arrangement | undefined {
    const fleet = this.#fleet;
    this.spareRoomReason = undefined;
    if (!mustKeepSpareRoom(tasks, fleet)) return first(tasks);
    this.#spareRoom.update(() => this.#search?.check());
    const best = first(tasks);
    const { found, reason } = this.#unstoppable(() => keepingSpareRoom(tasks, best, arrange, fleet));
    this.spareRoomReason = reason;
    return found;
  }

  #unstoppable<Result>(work: () => Result): Result {
    return this.#search ? this.#search.unstoppable(work) : work();
  }

  /** Unless the search is `unstoppable`, the engine is asked about the fleet without changes of the search's own. */
  #progressOf(needs: Needs, count: number): Progress | undefined {
    return this.#search?.isStoppable ? this.#search.progress.nested(equivalenceKeyOf(needs, count)) : undefined;
  }

  #placer(skip: number): Placer {
    return {
      fleet: this.#fleet,
      contextFor: (needs) => this.#contextFor(needs),
      find: (needs, count, mayEvict) =>
        this.findWithPreemption(needs, count, mayEvict ? 'eviction' : 'free-capacity', skip),
      bestHost: (needs, admits) => this.#selector.select(narrowedTo(admits, this.#contextFor(needs)))?.host,
      preferringSpareRoom: (tasks, arrange) =>
        this.#keepingSpareRoom(tasks, arrange) ?? (this.spareRoomReason && arrange(tasks)),
    };
  }

  /** With a `count` above 1, a search in slices keeps its progress. */
  #contextFor(needs: Needs, count = 1, source: CapacitySource = 'free-capacity'): PlacementContext {
    return {
      progress: count > 1 ? this.#progressOf(needs, count) : undefined,
      needs,
      fleet: this.#fleet,
      profile: this.profile,
      budget: new SearchBudget(needs, source, this.#search),
      mix: this.#mixTracker.snapshot(this.#search),
    };
  }
}
