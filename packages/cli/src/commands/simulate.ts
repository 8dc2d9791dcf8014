import { FileError, readScenario, runScenario, type Step, startVirtualCluster } from '@berth/simulator';
import { EXIT, exitOn } from '../failure.ts';
import { type OutputOptions, printEvents } from '../print-events.ts';

export function simulate(paths: readonly string[], options: OutputOptions): Promise<void> {
  return readScenario(paths).then((steps) => run(steps, options), exitOn(FileError, EXIT.unreadableFile));
}

async function run(steps: readonly Step[], options: OutputOptions): Promise<void> {
  const cluster = await startVirtualCluster();
  await printEvents(runScenario(steps, cluster), options).finally(() => cluster.stop());
}
