import { type Run, type Trace, take } from './model.ts';

/** Throws unless the runs could have happened: whole, not early, completed at most once, and within every node. */
export function checkRuns({ nodes }: Trace, runs: readonly Run[]): void {
  const completed = new Set<Run['job']>();
  for (const { job, start, end, nodes: used, completed: isCompleted } of runs) {
    if (start < job.submit) throw new Error(`job ${job.id} started before it arrived`);
    if (used.length !== job.shape.parts) throw new Error(`job ${job.id} ran with ${used.length} of its parts`);
    if (!isCompleted) continue;
    if (Math.round(end - start) < job.runTime) throw new Error(`job ${job.id} ended early`);
    if (completed.has(job)) throw new Error(`job ${job.id} was completed twice`);
    completed.add(job);
  }
  const changes = runs
    .filter(({ start, end }) => end > start)
    .flatMap((run) => [{ run, time: run.start, sign: 1 } as const, { run, time: run.end, sign: -1 } as const])
    .sort((a, b) => a.time - b.time || a.sign - b.sign);
  const free = [...nodes];
  for (const { run, time, sign } of changes) {
    take(free, run.nodes, run.job.shape, sign);
    const over = run.nodes.find((node) => free[node].cpus < 0 || free[node].memoryMb < 0);
    if (over !== undefined) throw new Error(`job ${run.job.id} overcommits node ${over} at ${time} s`);
  }
}
