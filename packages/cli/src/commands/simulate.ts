import { counted } from '@berth/contracts';
import { BadPlugin, loadPlugins } from '@berth/plugins';
import {
  FileError,
  readScenario,
  runScenario,
  type ScenarioEvent,
  type Step,
  startVirtualCluster,
  Tally,
} from '@berth/simulator';
import { EXIT, exitOn } from '../failure.ts';
import { type OutputOptions, printEvents } from '../print-events.ts';
import { summaryLines } from '../summary-lines.ts';
import { clearProgress, printError, printJson, printLines, showProgress } from '../terminal.ts';

interface SimulateOptions extends OutputOptions {
  readonly plugin?: readonly string[];
  readonly summary?: boolean;
  readonly fail?: ReadonlyArray<readonly [level: string, name: string]>;
}

export function simulate(paths: readonly string[], options: SimulateOptions): Promise<void> {
  const failures = (options.fail ?? []).map(
    ([level, name]): Step => ({ type: 'sim.fail', level, name, where: '--fail' }),
  );
  const runWithFailures = (steps: readonly Step[]): Promise<void> => {
    if (steps.length === 0) printError(`${paths.join(', ')}: no messages, so the cell is empty`);
    return run([...steps, ...failures], options);
  };
  return readScenario(paths)
    .then(runWithFailures, exitOn(FileError, EXIT.badInput))
    .catch(exitOn(BadPlugin, EXIT.badInput));
}

async function run(steps: readonly Step[], options: SimulateOptions): Promise<void> {
  const cluster = await startVirtualCluster({
    plugins: await loadPlugins(options.plugin),
    onSolved: ({ fallback }) => fallback && printError(`${fallback.message}; the batch is placed greedily`),
  });
  const tally = new Tally();
  try {
    await printEvents(counting(runScenario(steps, cluster), tally, options), options);
    if (options.json && !options.summary) return;
    const summary = tally.summary(await cluster.providers(), await cluster.workloads());
    if (options.json) printJson(summary);
    else printLines(summaryLines(summary).slice(options.summary ? 1 : 0));
  } finally {
    clearProgress();
    await cluster.stop();
  }
}

async function* counting(
  events: AsyncIterable<ScenarioEvent>,
  tally: Tally,
  { summary }: SimulateOptions,
): AsyncIterable<ScenarioEvent> {
  let results = 0;
  for await (const event of events) {
    if (event.kind === 'result') tally.note(event.result);
    if (!summary || event.kind === 'failure') yield event;
    else showProgress(`simulating: ${counted(++results, 'result')}`);
  }
}
