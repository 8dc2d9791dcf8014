import { formatCount } from '@berth/api';
import { FileError } from '@berth/base/files';
import { EXIT } from '@berth/base/program';
import { InvalidPluginError, loadPlugins } from '@berth/engine';
import {
  failEach,
  readScenario,
  runScenario,
  type ScenarioEvent,
  SummaryBuilder,
  startVirtualCluster,
  UnknownLevelError,
} from '@berth/simulator';
import { printLosses } from '../output/losses.ts';
import { printEvents, summaryLines } from '../output/scenario.ts';
import { clearProgress, exitOn, printError, show, showProgress } from '../output/terminal.ts';

const FAIL_FLAG = '--fail';

interface SimulateOptions {
  readonly json?: boolean;
  readonly plugin?: readonly string[];
  readonly summary?: boolean;
  readonly failEach?: string;
  readonly fail?: ReadonlyArray<readonly [level: string, name: string]>;
}

export function simulate(paths: readonly string[], options: SimulateOptions): Promise<void> {
  return run(paths, options)
    .catch(exitOn(FileError, EXIT.badInput))
    .catch(exitOn(InvalidPluginError, EXIT.badInput))
    .catch(exitOn(UnknownLevelError, EXIT.badInput));
}

async function run(paths: readonly string[], options: SimulateOptions): Promise<void> {
  const steps = await readScenario(paths);
  if (steps.length === 0) printError(`${paths.join(', ')}: no messages, so the cell is empty`);
  const [failed, ...others] = (options.fail ?? []).map(([level, name]) => ({ level, name }));
  if (failed) steps.push({ type: 'sim.fail', ...failed, with: others, where: FAIL_FLAG });
  const plugins = await loadPlugins(options.plugin);
  const cluster = await startVirtualCluster({
    plugins,
    onSolved: ({ fallback }) => fallback && printError(`${fallback.message}; the batch is placed greedily`),
  });
  const summaryBuilder = new SummaryBuilder();
  try {
    const events = countResults(runScenario(steps, cluster), summaryBuilder, options);
    // Only the last step shows whether --fail names a domain, so nothing is printed before it.
    const held: ScenarioEvent[] = [];
    if (failed) for await (const event of events) held.push(event);
    const failures = held.filter((event) => event.kind === 'failure');
    if (failures.some(({ where }) => where === FAIL_FLAG)) return await printEvents(failures, options);
    await printEvents(failed ? held : events, options);
    if (options.summary || !options.json) {
      const summary = summaryBuilder.summary(await cluster.providers(), await cluster.workloads());
      show(summary, options, () => summaryLines(summary).slice(options.summary ? 1 : 0));
    }
    if (options.failEach === undefined) return;
    await cluster.startAll();
    await printLosses(failEach(await cluster.snapshot(), options.failEach, { plugins }), options.failEach, options);
  } finally {
    clearProgress();
    await cluster.stop();
  }
}

/** Adds each result to the summary. With --summary, it shows progress and passes on only the failures. */
async function* countResults(
  events: AsyncIterable<ScenarioEvent>,
  summaryBuilder: SummaryBuilder,
  { summary }: SimulateOptions,
): AsyncIterable<ScenarioEvent> {
  let results = 0;
  for await (const event of events) {
    if (event.kind === 'result') summaryBuilder.add(event.result);
    if (!summary || event.kind === 'failure') yield event;
    else showProgress(`simulating: ${formatCount(++results, 'result')}`);
  }
}
