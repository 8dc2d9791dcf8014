import { countOf, definitionOf, type RequestOf } from '@berth/contracts';
import { needsOf } from '@berth/fleet';
import type { Bell, Context } from '@berth/runtime';
import { type Plan, type Solver, type SolverReport, solveBatch } from '@berth/solver';
import type { Desk } from './desk.ts';
import type { Matter } from './matter.ts';
import { FREEING } from './precedence.ts';
import { Sitting } from './sitting.ts';

const MOST_IN_A_SITTING = 10_000;

export interface PlannerParts {
  readonly desk: Desk;
  readonly solvers: ReadonlyMap<string, Solver>;
  readonly onSolved: (report: SolverReport) => void;
  /** Rung when a plan is ready. */
  readonly bell: Bell;
}

/** Calls a sitting for the requests that are pending together, and has the policy's solver plan their boots. */
export class Planner {
  readonly #parts: PlannerParts;
  readonly #context: Context;
  #sitting: Sitting | undefined;
  #isSolving = false;

  constructor(parts: PlannerParts, context: Context) {
    this.#parts = parts;
    this.#context = context;
  }

  /** One at a time. */
  get sitting(): Sitting | undefined {
    return this.#sitting?.isOver ? undefined : this.#sitting;
  }

  get isSolving(): boolean {
    return this.#isSolving;
  }

  /** Those to decide together with the request at `first`, if that is worth doing. A lone boot is not. */
  companyOf(due: readonly Matter[], first: number): Matter[] | undefined {
    const matter = due[first] as Matter;
    const hasSolver = this.#parts.desk.fleet.policy.solver !== 'greedy';
    if (this.sitting || !(hasSolver || matter.isInDryBatch) || !this.#bootOf(matter)) return undefined;
    const belongs = ({ source, isInDryBatch, precedence }: Matter): boolean =>
      matter.isInDryBatch
        ? source.partition === matter.source.partition && source.offset === matter.source.offset
        : !isInDryBatch && precedence !== FREEING;
    const company = due.slice(first).filter(belongs).slice(0, MOST_IN_A_SITTING);
    return company.some((other) => other !== matter && this.#bootOf(other)) ? company : undefined;
  }

  convene(company: readonly Matter[]): void {
    this.#sitting = new Sitting(company);
  }

  /** Starts on the sitting's plan, if it needs one. */
  solve(): void {
    const { sitting } = this;
    if (!sitting?.awaitsPlan || this.#isSolving) return;
    this.#isSolving = true;
    const boots = sitting.matters.filter((matter) => this.#bootOf(matter));
    void this.#context.clock.during(this.#plan(boots)).then((plan) => {
      this.#isSolving = false;
      sitting.adopt(plan, boots);
      this.#parts.bell.ring();
    });
  }

  /** An empty plan leaves every boot to the engine. */
  async #plan(boots: readonly Matter[]): Promise<Plan> {
    const { desk, solvers, onSolved } = this.#parts;
    const { fleet, engine, turf } = desk;
    const { solver: name, solverBudgetMs: budgetMs } = fleet.policy;
    const { logger } = this.#context;
    if (name === 'greedy') return [];
    try {
      const solver = solvers.get(name) ?? missing(name);
      const jobs = boots.map((matter) => {
        const boot = this.#bootOf(matter) as RequestOf<'boot'>;
        return { needs: needsOf(definitionOf(boot), { turf }), count: countOf(boot) };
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

  /** A boot that a plan may place: of a new workload, for real or in a dry batch, and not one that lost a race. */
  #bootOf({ parsed, losses, isInDryBatch }: Matter): RequestOf<'boot'> | undefined {
    const boot = parsed.ok && parsed.message.type === 'boot' ? parsed.message : undefined;
    if (!boot || losses > 0 || (boot.dryRun && !isInDryBatch)) return undefined;
    return this.#parts.desk.fleet.workload(boot.workload) ? undefined : boot;
  }
}

function missing(name: string): Solver {
  return { name, solve: () => Promise.reject(new Error('this scheduler was started without its --plugin')) };
}
