import { Engine } from '@berth/engine';
import { Fleet, needsOf } from '@berth/fleet';
import { MilpSolver, solveBatch } from '@berth/solver';
import type { Settings, Work } from './work.ts';

export interface Placed {
  /** By task. */
  readonly hosts: ReadonlyMap<string, string>;
  readonly elapsedMs: number;
}

const milp = new MilpSolver();

export async function place({ machines, stores = [], tasks }: Work, settings: Settings): Promise<Placed> {
  const fleet = new Fleet();
  fleet.apply({ type: 'policy', policy: { strategy: settings.strategy } }, true);
  for (const { name, capacity, topology, used } of machines) {
    const inventory = Object.fromEntries(Object.entries(capacity).map(([key, total]) => [key, { total }]));
    fleet.apply({ type: 'provider', provider: name, inventory, topology }, true);
    if (used) fleet.hold({ host: name, allocations: { [name]: used }, state: 'running' }, []);
  }
  for (const { name, topology } of stores)
    fleet.apply({ type: 'provider', provider: name, shared: true, topology }, true);
  const jobs = tasks.map(({ resources, near }) => ({
    needs: needsOf({ resources, near: near && [...near] }),
    count: 1,
  }));
  const isGreedy = settings.solver === 'greedy';
  const solver = isGreedy ? { name: 'greedy', solve: () => Promise.reject(new Error('none')) } : milp;
  await milp.warmUp();
  const budgetMs = isGreedy ? 1e6 : settings.solverBudgetMs;
  fleet.hosts;
  const { plan, report } = await solveBatch({ jobs, fleet, engine: new Engine(fleet), budgetMs }, solver);
  if (process.env.SHOW) console.log(JSON.stringify(report));
  const hosts = new Map(tasks.map(({ name }, index) => [name, plan[index]?.[0]?.host ?? '']));
  return { hosts, elapsedMs: report.elapsedMs };
}
