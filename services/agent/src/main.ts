import { hostname } from 'node:os';
import { formatCount } from '@berth/api';
import { type Context, FatalError, sumOf } from '@berth/base';
import { EXIT, escapeUnprintable } from '@berth/base/program';
import { createHostProcessContext, Metrics, runIfEntryPoint, runWithProbes } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import {
  ComputeReporter,
  type InventoryReport,
  type Publish,
  type ReporterOptions,
  sourceOf,
} from '@berth/compute-reporter';
import { adoptAll } from './adopt.ts';
import { stopAll } from './agent.ts';
import { createDrivers, noLocalFacts } from './create-drivers.ts';
import { folderOf, openParts, runAgent } from './run-agent.ts';
import { type AgentFlags, agentCommand } from './settings.ts';

/** Runs an agent until SIGTERM or SIGINT, or does what `--adopt` or `--stop-all` asks. */
export async function main(settings: Settings, flags: AgentFlags): Promise<void> {
  if (flags.adopt || flags.stopAll) {
    const context = createHostProcessContext(settings, 'warn');
    return (flags.adopt ? adopt : stop)(flags, settings, context).catch(({ message }: Error) => {
      throw new FatalError(message);
    });
  }
  const [context, metrics] = [createHostProcessContext(settings), new Metrics()];
  const ownCommand = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const killCommand = [...ownCommand, '--stop-all', '--stop-seconds', '0.001'];
  const service = {
    get ready(): boolean {
      return metrics.areAllReady;
    },
    run: () => runAgent(flags, settings, { metrics, killCommand }, context),
  };
  await runWithProbes(service, settings, context, metrics);
}

/** The watchdog runs this, so it depends on as little as it can: not on the cell, nor on the settings file. */
async function stop(flags: AgentFlags, settings: Settings, context: Context): Promise<void> {
  const driverFor = await createDrivers(flags, folderOf(settings), noLocalFacts(), context);
  const hosts =
    flags.providers === undefined
      ? [{ provider: flags.name ?? hostname() }]
      : await hostsAfterOneRound({ source: sourceOf(flags), publish: async () => [] }, context);
  const counts = await Promise.all(
    hosts.map(({ provider }) => stopAll(driverFor(provider), provider, flags.stopSeconds * 1000, context)),
  );
  console.log(`Stopped ${formatCount(sumOf(counts, Number), 'instance')}.`);
}

async function adopt(flags: AgentFlags, settings: Settings, context: Context): Promise<void> {
  if (flags.driver !== 'libvirt') throw new FatalError('only the libvirt driver can adopt');
  const { gateway, driverFor, reporter } = await openParts(flags, settings, context);
  for (const { provider: host, machineId } of await hostsAfterOneRound(reporter, context)) {
    const parts = { host, driver: driverFor(host), berth: gateway.client() };
    let count = 0;
    for await (const document of gateway.connectionFor(host, machineId).assignments(context)) {
      for await (const { name, refusal } of adoptAll(parts, document, context)) {
        console.log(escapeUnprintable(refusal ? `${name} was not adopted: ${refusal}` : `${name} is adopted.`));
        if (refusal) process.exitCode = EXIT.refused;
        count++;
      }
      break;
    }
    if (count === 0) console.log('Nothing runs here that the cell does not know.');
  }
}

async function hostsAfterOneRound(options: ReporterOptions, context: Context): Promise<InventoryReport[]> {
  const done = new AbortController();
  let hosts: InventoryReport[] = [];
  const publish: Publish = async (reports, providers) => {
    await options.publish(reports, providers).catch(({ message }: Error) => {
      throw new FatalError(message);
    });
    hosts = providers.filter(({ shared }) => !shared);
    done.abort();
    return [];
  };
  await new ComputeReporter(
    { ...options, publish },
    { ...context, signal: AbortSignal.any([context.signal, done.signal]) },
  ).run();
  return hosts;
}

await runIfEntryPoint(import.meta.url, agentCommand, main);
