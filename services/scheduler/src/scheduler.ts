import { type Context, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import { Engine, NO_PLUGINS, type Plugins, type Solver } from '@berth/engine';
import { closeSolver, MilpSolver, type SolverReport } from '@berth/solver';
import { LedgerFollower } from '@berth/state';
import { type Log, untilLeaseLost } from '@berth/transport';
import { InFlightClaims } from './claims/claim-protocol.ts';
import { Controller } from './controller/controller.ts';
import { BatchPlanner } from './decisions/batch-planner.ts';
import type { SchedulingContext } from './decisions/decide.ts';
import { RequestConsumer } from './queue/request-consumer.ts';
import { SchedulingQueue } from './queue/scheduling-queue.ts';
import { SchedulingLoop } from './scheduling-loop.ts';

export interface SchedulerOptions {
  readonly log: Log;
  /** How long one poll blocks when there is nothing to read. */
  readonly idleMs?: number;
  /** How long reading or deciding requests may block the event loop. */
  readonly maxBlockingMs?: number;
  readonly plugins?: Plugins;
  /** Called for each batch that a solver ran on. */
  readonly onSolved?: (report: SolverReport) => void;
  /** Called with the time from reading a request until its result was in the ledger. */
  readonly onSettled?: (durationMs: number) => void;
  /** Called each time that a request's claim is rejected. */
  readonly onConflict?: () => void;
}

export interface SchedulerStats {
  readonly partitions: number;
  readonly openRequests: number;
}

/** A new request is read in several round trips, and each of them may have to wait this long. */
const MAX_BLOCKING_MS = 15;

const ignore = (): void => {};

/** Follows the ledger, and runs a request consumer and a scheduling loop for its partitions of `requests`. */
export class Scheduler implements Service {
  readonly #options: Required<SchedulerOptions>;
  readonly #context: Context;
  readonly #solvers: ReadonlyMap<string, Solver>;
  /** Set once the follower has caught up. */
  #follower: LedgerFollower | undefined;
  #assignment: { readonly partitions: readonly number[]; readonly queue: SchedulingQueue } | undefined;

  constructor(options: SchedulerOptions, context: Context) {
    const { log, idleMs = 1000, maxBlockingMs = MAX_BLOCKING_MS, plugins = NO_PLUGINS } = options;
    const { onSolved = ignore, onSettled = ignore, onConflict = ignore } = options;
    this.#options = { log, idleMs, maxBlockingMs, plugins, onSolved, onSettled, onConflict };
    this.#solvers = new Map([new MilpSolver(), ...plugins.solvers].map((solver) => [solver.name, solver]));
    this.#context = context;
  }

  get ready(): boolean {
    return this.#follower?.reachable ?? false;
  }

  get stats(): SchedulerStats {
    return {
      partitions: this.#assignment?.partitions.length ?? 0,
      openRequests: this.#assignment?.queue.size ?? 0,
    };
  }

  run(): Promise<void> {
    const { log } = this.#options;
    return runUntilFirstExit(this.#context, [
      async (context) => {
        await retryForever(log.name, () => log.connect(), context);
        await retryForever('a new start from the ledger', () => this.#start(context), context);
      },
    ]).finally(() => this.#closeSolvers());
  }

  #closeSolvers(): Promise<unknown> {
    return this.#context.clock.during(Promise.all([...this.#solvers.values()].map(closeSolver)));
  }

  async #start(context: Context): Promise<void> {
    const { log, plugins } = this.#options;
    const follower = await LedgerFollower.start(log, context, {
      ...plugins,
      keepsReceipts: false,
    });
    try {
      await runUntilFirstExit(context, [
        (inner) => follower.follow(inner, this.#options.idleMs),
        (inner) => this.#serve(follower, inner),
      ]);
    } finally {
      this.#follower = undefined;
    }
  }

  /** Whenever its partitions change, the scheduler drops its queue and resumes at their first unsettled offsets. */
  async #serve(follower: LedgerFollower, context: Context): Promise<never> {
    const { log, plugins } = this.#options;
    await follower.catchUp(context);
    const engine = new Engine(follower.state.fleet, plugins.costs);
    const membership = log.joinGroup('scheduler', 'requests');
    this.#follower = follower;
    context.logger.info('ready');
    try {
      for (;;) {
        const lease = await membership.lease(context.signal);
        context.logger.info({ partitions: lease.partitions }, 'reading requests');
        await follower.catchUp(context);
        await runUntilFirstExit(context, [
          (inner) => this.#schedulePartitions(lease.partitions, follower, engine, inner),
          ({ signal }) => untilLeaseLost(lease, signal),
        ]);
        context.signal.throwIfAborted();
      }
    } finally {
      await membership.leave();
    }
  }

  async #schedulePartitions(
    partitions: readonly number[],
    follower: LedgerFollower,
    engine: Engine,
    context: Context,
  ): Promise<void> {
    const { log, idleMs, maxBlockingMs, onSolved, onSettled, onConflict } = this.#options;
    const { state } = follower;
    const partitionCount = (await retryForever(log.name, () => log.endOffsets('requests'), context)).length;
    const shard = partitions.length < partitionCount ? { partitions, partitionCount } : undefined;
    const queue = new SchedulingQueue(state, partitions, context.clock);
    const scheduling: SchedulingContext = {
      fleet: state.fleet,
      engine,
      random: context.random,
      clock: context.clock,
      get shard() {
        return queue.hasMultipleRequests ? shard : undefined;
      },
    };
    const wakeLoop = (): void => queue.changed.notify();
    const inFlight = new InFlightClaims(log, state, wakeLoop, context);
    const planner = new BatchPlanner({ scheduling, solvers: this.#solvers, onSolved, onPlanReady: wakeLoop }, context);
    const controller = partitions.includes(0)
      ? new Controller(state, inFlight, scheduling, wakeLoop, context)
      : undefined;
    const deps = { follower, queue, inFlight, scheduling, planner, controller, maxBlockingMs, onSettled, onConflict };
    this.#assignment = { partitions, queue };
    return runUntilFirstExit(context, [
      (inner) => new RequestConsumer({ log, follower, queue, idleMs, maxBlockingMs }).run(inner),
      (inner) => new SchedulingLoop(deps).run(inner),
    ]).finally(() => {
      this.#assignment = undefined;
    });
  }
}
