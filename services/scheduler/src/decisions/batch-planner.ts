import { countOf, initialInstanceNumbers, type RequestOf } from '@berth/api';
import type { Context } from '@berth/base';
import type { Plan, Solver } from '@berth/engine';
import { unlessPluginFails } from '@berth/engine';
import { type SolverReport, solveBatch } from '@berth/solver';
import { admitsAll, admitTentatively, type Fleet, lookUpWorkload, needsOfBoot, TentativeChanges } from '@berth/state';
import { type PendingRequest, TAKES_NO_CAPACITY } from '../queue/pending-request.ts';
import type { SchedulingContext } from './decide.ts';

const MAX_SOLVER_BATCH_REQUESTS = 10_000;

export interface BatchPlannerDeps {
  readonly scheduling: SchedulingContext;
  readonly solvers: ReadonlyMap<string, Solver>;
  readonly onSolved: (report: SolverReport) => void;
  readonly onPlanReady: () => void;
}

/**
 * Groups the requests that are queued together into a batch, one batch at a time, and runs the policy's solver on it.
 */
export class BatchPlanner {
  readonly #deps: BatchPlannerDeps;
  readonly #context: Context;
  #batch: SolverBatch | undefined;
  #isSolving = false;

  constructor(deps: BatchPlannerDeps, context: Context) {
    this.#deps = deps;
    this.#context = context;
  }

  get batch(): SolverBatch | undefined {
    return this.#batch?.isDone ? undefined : this.#batch;
  }

  get isSolving(): boolean {
    return this.#isSolving;
  }

  /** The requests to decide together with the one at `first`, or undefined unless at least two boots can be planned. */
  selectMembers(requests: readonly PendingRequest[], first: number): PendingRequest[] | undefined {
    const pending = requests[first] as PendingRequest;
    const hasSolver = this.#deps.scheduling.fleet.policy.solver !== 'greedy';
    if (this.batch || !(hasSolver || pending.isInDryBatch) || !plannableBoot(pending, this.#deps.scheduling.fleet))
      return undefined;
    const belongs = ({ source, isInDryBatch, priority }: PendingRequest): boolean =>
      pending.isInDryBatch
        ? source.partition === pending.source.partition && source.offset === pending.source.offset
        : !isInDryBatch && priority !== TAKES_NO_CAPACITY;
    const members = requests.slice(first).filter(belongs).slice(0, MAX_SOLVER_BATCH_REQUESTS);
    // Callers don't take turns within a batch.
    members.sort((a, b) => b.priority - a.priority || a.arrival - b.arrival);
    return members.some((other) => other !== pending && plannableBoot(other, this.#deps.scheduling.fleet))
      ? members
      : undefined;
  }

  startSolverBatch(members: readonly PendingRequest[]): void {
    this.#batch = new SolverBatch(members);
  }

  /** Starts the solver in the background, if the open batch has no plan yet. */
  startSolving(): void {
    const { batch } = this;
    if (!batch?.awaitsPlan || this.#isSolving) return;
    this.#isSolving = true;
    const boots = admittedBootsAmong(batch.requests, this.#deps.scheduling.fleet);
    void this.#context.clock.during(this.#solve(boots)).then((plan) => {
      this.#isSolving = false;
      batch.setPlan(plan, boots);
      this.#deps.onPlanReady();
    });
  }

  /** An empty plan leaves every boot to the engine's greedy choice. */
  async #solve(boots: readonly PendingRequest[]): Promise<Plan> {
    const { scheduling, solvers, onSolved } = this.#deps;
    const { fleet, engine, shard } = scheduling;
    const { solver: name, solverBudgetMs: budgetMs } = fleet.policy;
    const { logger } = this.#context;
    if (name === 'greedy') return [];
    try {
      const solver = solvers.get(name) ?? missingSolver(name);
      const jobs = boots.map((pending) => {
        const boot = plannableBoot(pending, fleet) as RequestOf<'boot'>;
        return { needs: needsOfBoot(boot, fleet, { shard }), count: countOf(boot) };
      });
      const { plan, report } = await solveBatch({ jobs, fleet, engine, budgetMs }, solver);
      if (report.fallback) logger.warn(report, `${report.fallback.message}; the batch is placed greedily`);
      else logger.info(report, 'solved a batch');
      onSolved(report);
      return plan;
    } catch (error) {
      logger.error({ err: error }, 'made no plan, so the batch is placed greedily');
      return [];
    }
  }
}

/** Only boots of new workloads are planned together. That leaves out bookings, single dry runs, and boots that had a conflict. */
export function plannableBoot(
  { parsed, conflicts, isInDryBatch, expired }: PendingRequest,
  fleet: Fleet,
): RequestOf<'boot'> | undefined {
  const boot = parsed.ok && parsed.message.type === 'boot' ? parsed.message : undefined;
  if (!boot || expired || conflicts > 0 || (boot.dryRun && !isInDryBatch)) return undefined;
  const { workload, reason } = lookUpWorkload(boot, fleet);
  return workload || reason || boot.startAt !== undefined ? undefined : boot;
}

/** A plan must not keep room for boots that their tenants' limits will refuse. */
function admittedBootsAmong(requests: readonly PendingRequest[], fleet: Fleet): PendingRequest[] {
  return TentativeChanges.whatIf(fleet, (tentative) =>
    requests.filter((pending) => {
      const boot = plannableBoot(pending, fleet);
      if (!boot || admitsAll(boot, fleet)) return boot;
      const task = { needs: needsOfBoot(boot, fleet), instances: initialInstanceNumbers(boot) };
      return unlessPluginFails(() => admitTentatively(task, tentative));
    }),
  );
}

function missingSolver(name: string): Solver {
  return { name, solve: () => Promise.reject(new Error('this scheduler was started without its --plugin')) };
}

/** Requests that are decided together: after the solver has planned them, and before any request that came later. */
export class SolverBatch {
  /** In a dry run each boot sees the capacity that the earlier ones would take. No other request may see that. */
  readonly isDryRun: boolean;
  readonly #undecided: Set<PendingRequest>;
  readonly #dryRunChanges: TentativeChanges[] = [];
  #awaitsPlan = true;

  constructor(requests: readonly PendingRequest[]) {
    this.isDryRun = requests.some(({ isInDryBatch }) => isInDryBatch);
    this.#undecided = new Set(requests);
    for (const pending of requests) pending.solverBatch = this;
  }

  get requests(): PendingRequest[] {
    return [...this.#undecided];
  }

  get awaitsPlan(): boolean {
    return this.#awaitsPlan;
  }

  get isDone(): boolean {
    return this.#undecided.size === 0;
  }

  setPlan(plan: Plan, boots: readonly PendingRequest[]): void {
    for (const [index, boot] of boots.entries()) boot.plannedPlacements = plan[index];
    this.#awaitsPlan = false;
  }

  keepDryRunChanges(tentative: TentativeChanges): void {
    this.#dryRunChanges.push(tentative);
  }

  /** Called when a request has been decided. */
  remove(pending: PendingRequest): void {
    pending.solverBatch = undefined;
    this.#undecided.delete(pending);
    if (this.isDone) this.undoDryRun();
  }

  undoDryRun(): void {
    for (const tentative of this.#dryRunChanges.splice(0).reverse()) tentative.undo();
  }
}
