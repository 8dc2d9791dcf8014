import { describeIssues, proposalSchema } from '@berth/contracts';
import { type Solver, WrongPlan } from '@berth/solver';
import { z } from 'zod';

const entry = z.array(proposalSchema).nullish();
const solutionSchema = z.object({
  plan: z.array(entry.transform((proposals) => proposals ?? undefined)),
  gap: z.number().min(0).max(1).optional(),
});

/** Nothing that the solver does to its arguments reaches the scheduler, and its answer is parsed like any input. */
export function guardSolver(solver: Solver): Solver {
  return {
    name: solver.name,
    warmUp: solver.warmUp?.bind(solver),
    close: solver.close?.bind(solver),
    async solve(batch, greedy) {
      // A plan goes by the order of the jobs, so sorting them in place has to fail.
      const jobs = Object.freeze(batch.jobs.map((job) => Object.freeze({ ...job })));
      const { data, error } = solutionSchema.safeParse(
        await solver.solve({ ...batch, jobs }, structuredClone(greedy)),
      );
      if (error) throw new WrongPlan(`gave a malformed answer: ${describeIssues(error).message}`);
      return data;
    },
  };
}
