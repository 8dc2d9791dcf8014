import { Engine } from '@berth/engine';
import { Follower, Overtaken } from '@berth/ledger';
import { type Log, untilLost } from '@berth/log';
import { NO_PLUGINS, type Plugins } from '@berth/plugins';
import { type Context, persist, randomId, runTogether, type Service } from '@berth/runtime';
import { closeSolver, MilpSolver, type Solver, type SolverReport } from '@berth/solver';
import type { View } from '@berth/view';
import type { Desk } from './desk.ts';
import { Dispatcher } from './dispatcher.ts';
import { Docket } from './docket.ts';
import { Intake } from './intake.ts';
import { Pipeline } from './pipeline.ts';
import { Planner } from './planner.ts';
import { Steward } from './steward/steward.ts';

export interface SchedulerOptions {
  readonly log: Log;
  readonly view: View;
  /** How long one read waits when there is nothing to read. */
  readonly idleMs?: number;
  readonly plugins?: Plugins;
  /** Hears of each batch that a solver was given. */
  readonly onSolved?: (report: SolverReport) => void;
  /** Hears how long each request took, from when it was read until its answer was in the ledger. */
  readonly onSettled?: (durationMs: number) => void;
  /** Hears of each decision on a request that no longer held when it was judged. */
  readonly onConflict?: () => void;
}

/** What a scheduler has in hand, for monitoring. */
export interface SchedulerVitals {
  readonly partitions: number;
  readonly openRequests: number;
}

const ignore = (): void => {};

export class Scheduler implements Service {
  readonly #options: Required<SchedulerOptions>;
  readonly #context: Context;
  readonly #solvers: ReadonlyMap<string, Solver>;
  #trustsView = true;
  /** Set once it has caught up. */
  #follower: Follower | undefined;
  #inHand: { readonly partitions: readonly number[]; readonly docket: Docket } | undefined;

  constructor(options: SchedulerOptions, context: Context) {
    const { log, view, idleMs = 1000, plugins = NO_PLUGINS } = options;
    const { onSolved = ignore, onSettled = ignore, onConflict = ignore } = options;
    this.#options = { log, view, idleMs, plugins, onSolved, onSettled, onConflict };
    this.#solvers = new Map([new MilpSolver(), ...plugins.solvers].map((solver) => [solver.name, solver]));
    this.#context = context;
  }

  get ready(): boolean {
    return this.#follower?.reachable ?? false;
  }

  get vitals(): SchedulerVitals {
    return { partitions: this.#inHand?.partitions.length ?? 0, openRequests: this.#inHand?.docket.size ?? 0 };
  }

  run(): Promise<void> {
    const { log } = this.#options;
    return runTogether(this.#context, [
      async (context) => {
        await persist(log.name, () => log.connect(), context);
        await persist('a new start from the ledger', () => this.#start(context), context);
      },
    ]).finally(() => this.#closeSolvers());
  }

  #closeSolvers(): Promise<unknown> {
    return this.#context.clock.during(Promise.all([...this.#solvers.values()].map(closeSolver)));
  }

  async #start(context: Context): Promise<void> {
    const { log, view, plugins } = this.#options;
    const follower = this.#trustsView
      ? await Follower.soonest(view, log, context, plugins.constraints)
      : new Follower(log, context, plugins.constraints);
    try {
      await runTogether(context, [
        (inner) => follower.follow(inner, this.#options.idleMs),
        (inner) => this.#serve(follower, inner),
      ]);
    } catch (error) {
      if (error instanceof Overtaken) this.#trustsView = false;
      throw error;
    } finally {
      this.#follower = undefined;
    }
  }

  /** Whenever its partitions change, it drops what it has read and resumes at their floors. */
  async #serve(follower: Follower, context: Context): Promise<never> {
    const { log, plugins } = this.#options;
    await follower.catchUp(context);
    const engine = new Engine(follower.books.fleet, plugins.costs);
    const membership = log.join('scheduler', 'requests');
    this.#follower = follower;
    context.logger.info('ready');
    try {
      for (;;) {
        const lease = await membership.lease(context.signal);
        context.logger.info({ partitions: lease.partitions }, 'reading requests');
        await follower.catchUp(context);
        await runTogether(context, [
          (inner) => this.#work(lease.partitions, follower, engine, inner),
          ({ signal }) => untilLost(lease, signal),
        ]);
        context.signal.throwIfAborted();
      }
    } finally {
      await membership.leave();
    }
  }

  async #work(
    partitions: readonly number[],
    follower: Follower,
    engine: Engine,
    context: Context,
  ): Promise<void> {
    const { log, idleMs, onSolved, onSettled, onConflict } = this.#options;
    const { books } = follower;
    const among = (await persist(log.name, () => log.ends('requests'), context)).length;
    const turf = partitions.length < among ? { own: partitions, among } : undefined;
    const docket = new Docket(books.fleet, context.clock);
    const desk: Desk = {
      fleet: books.fleet,
      engine,
      random: context.random,
      get turf() {
        return docket.isBusy ? turf : undefined;
      },
    };
    const pipeline = new Pipeline(log, books, randomId(context));
    const planner = new Planner({ desk, solvers: this.#solvers, onSolved, bell: docket.changed }, context);
    const steward = partitions.includes(0)
      ? new Steward({ books, desk, pipeline, bell: docket.changed }, context)
      : undefined;
    const parts = { follower, docket, pipeline, desk, planner, steward, onSettled, onConflict };
    this.#inHand = { partitions, docket };
    return runTogether(context, [
      (inner) => new Intake({ log, follower, docket, partitions, idleMs }).run(inner),
      (inner) => new Dispatcher(parts).run(inner),
    ]).finally(() => {
      this.#inHand = undefined;
    });
  }
}
