import { BadPlugin, loadPlugins } from '@berth/plugins';
import { FileError, readScenario, runScenario, type Step, startVirtualCluster } from '@berth/simulator';
import { EXIT, exitOn } from '../failure.ts';
import { type OutputOptions, printEvents } from '../print-events.ts';
import { printError } from '../terminal.ts';

interface SimulateOptions extends OutputOptions {
  readonly plugin?: readonly string[];
}

export function simulate(paths: readonly string[], options: SimulateOptions): Promise<void> {
  return readScenario(paths)
    .then((steps) => run(steps, options), exitOn(FileError, EXIT.unreadableFile))
    .catch(exitOn(BadPlugin, EXIT.unreadableFile));
}

async function run(steps: readonly Step[], options: SimulateOptions): Promise<void> {
  const cluster = await startVirtualCluster({
    plugins: await loadPlugins(options.plugin),
    onSolved: ({ fallback }) => fallback && printError(`${fallback.message}; the batch is placed greedily`),
  });
  await printEvents(runScenario(steps, cluster), options).finally(() => cluster.stop());
}
