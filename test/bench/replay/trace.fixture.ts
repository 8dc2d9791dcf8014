import type { Amounts, Job, Run, Trace } from './model.ts';

type JobFields = Partial<Omit<Job, 'id' | 'shape'> & Job['shape']> & Pick<Job, 'runTime'>;

/** A number stands for a node with that many CPUs. The jobs are keyed by id, in the order of arrival. */
export function traceOf(nodes: ReadonlyArray<number | Amounts>, jobs: Record<string, JobFields>): Trace {
  return {
    nodes: nodes.map((node) => (typeof node === 'number' ? { cpus: node, memoryMb: 0 } : node)),
    jobs: Object.entries(jobs).map(([id, fields]) => {
      const { user = 'u', submit = 0, runTime, limit = runTime, parts = 1, cpus = 1, memoryMb = 0 } = fields;
      return { id, user, submit, runTime, limit, shape: { parts, cpus, memoryMb } };
    }),
  };
}

export function startsOf(runs: readonly Run[]): Record<string, number> {
  return Object.fromEntries(runs.map(({ job, start }) => [job.id, start]));
}
