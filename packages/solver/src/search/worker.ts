// The worker thread's entry point. It runs greedy construction, column generation, local search and the MIP in turn.
import highsModule, { type Highs } from 'highs';
import { now, partWayTo } from '../time/deadline.ts';
import type { ModelHost, ModelPlacement } from './assignment.ts';
import { generateColumns } from './column-generation.ts';
import { searchLocally } from './local-search.ts';
import { isSmallEnoughForMip, solveMip } from './mip.ts';
import type { AllocationOption, JobClass, PlacementRecord, SearchTask } from './problem.ts';
import { SearchContext } from './search-context.ts';

/** Column generation works best when many hosts are equivalent. With more host classes than this it gets less time. */
const FEW_HOST_CLASSES = 200;

// The highs package declares CommonJS types for its ES module.
const loading = (highsModule as unknown as () => Promise<Highs>)();

export async function warmUp(): Promise<void> {
  await loading;
}

export default async function search({ problem, start, deadline, port }: SearchTask): Promise<void> {
  if (now() > deadline) return;
  const context = new SearchContext(problem, (result) => port.postMessage(result));
  context.buildGreedily();
  // The engine's greedy plan is tried too, unless it is much smaller.
  if (2 * start.length > context.best.length) context.submit(start.map((record) => placementOf(record, context)));
  if (!context.placesMostJobs && now() < deadline) context.buildGreedily(context.smallestFirst);
  improve(context, await loading, deadline);
  context.report();
}

function improve(context: SearchContext, highs: Highs, deadline: number): void {
  const { spreads, hostClasses, jobClasses } = context.problem;
  const canImprove = (): boolean => !context.isOptimal && now() < deadline;
  if (canImprove() && !(spreads && context.placesMostJobs)) {
    const suitsPatterns =
      !spreads && hostClasses.length <= FEW_HOST_CLASSES && jobClasses.every(({ groups }) => groups.length === 0);
    generateColumns(context, highs, partWayTo(deadline, suitsPatterns ? 0.8 : 0.35));
  }
  const isSmall = isSmallEnoughForMip(context, deadline);
  if (canImprove()) searchLocally(context, partWayTo(deadline, isSmall ? 0.3 : 0.95));
  if (canImprove() && isSmall) solveMip(context, highs, deadline);
}

function placementOf(
  [jobClassIndex, hostIndex, option]: PlacementRecord,
  { problem, assignment }: SearchContext,
): ModelPlacement {
  const [jobClass, host] = [problem.jobClasses[jobClassIndex] as JobClass, assignment.hosts[hostIndex] as ModelHost];
  return { jobClass, host, option: host.hostClass.options[jobClass.optionSet]?.[option] as AllocationOption };
}
