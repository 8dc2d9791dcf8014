// Puts the reporter, the agent and its driver together.
import { uptime } from 'node:os';
import { resolve } from 'node:path';
import { flattenTree, GROW_ONLY_DISKS } from '@berth/api';
import { type Context, FatalError, runUntilFirstExit, sumOf } from '@berth/base';
import { type Metrics, withLoggerName } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import {
  DEFAULT_HEARTBEAT_SECONDS,
  type ReporterOptions,
  reporterWithMetrics,
  sourceOf,
} from '@berth/compute-reporter';
import { Agent, type AgentOptions } from './agent.ts';
import { createDrivers, noLocalFacts } from './create-drivers.ts';
import { type Gateway, openGateway } from './gateway.ts';
import { isActive } from './loop/next-step.ts';
import { addAgentMetrics } from './metrics.ts';
import type { AgentFlags } from './settings.ts';
import { lockFolder } from './system/folder-lock.ts';
import { Watchdog } from './system/watchdog.ts';

export interface Surroundings {
  readonly metrics: Metrics;
  /** The gateway, if it is not the one in the settings. */
  readonly url?: string;
  /** A command that kills all instances. Without it there is no watchdog. */
  readonly killCommand?: readonly string[];
}

interface Parts {
  readonly gateway: Gateway;
  readonly driverFor: AgentOptions['driverFor'];
  readonly reporter: ReporterOptions;
}

export function folderOf(settings: Settings): string {
  return resolve(settings.get('dataDir'), 'agent');
}

export async function openParts(flags: AgentFlags, settings: Settings, context: Context, url?: string): Promise<Parts> {
  const { heartbeatSeconds = DEFAULT_HEARTBEAT_SECONDS } = flags;
  const facts = noLocalFacts();
  const capabilities = [`driver:${flags.driver}`, ...(flags.driver === 'libvirt' ? [GROW_ONLY_DISKS] : [])];
  const discover = sourceOf(flags, settings.get('machineId'), capabilities);
  const driverFor = await createDrivers(flags, folderOf(settings), facts, context);
  const gateway = await openGateway(settings, url, heartbeatSeconds, context);
  const reporter: ReporterOptions = {
    heartbeatSeconds,
    async source(...given) {
      const discovery = await discover(...given);
      facts.poolPaths = discovery.poolPaths ?? new Map();
      return discovery;
    },
    publish(reports, providers) {
      facts.providerNames = new Set(providers.flatMap(flattenTree).map(({ provider }) => provider));
      return gateway.publish(reports, providers);
    },
  };
  return { gateway, driverFor, reporter };
}

/** Runs until the signal aborts, and leaves the instances running. */
export async function runAgent(
  flags: AgentFlags,
  settings: Settings,
  { metrics, url, killCommand }: Surroundings,
  outer: Context,
): Promise<void> {
  const context = withLoggerName('agent', outer);
  if (settings.isFlag('token'))
    throw new FatalError('any user or job here could read --token, so set BERTH_TOKEN instead');
  lockFolder(folderOf(settings));
  const { gateway, driverFor, reporter } = await openParts(flags, settings, context, url);
  const watchdog = killCommand && new Watchdog(`${folderOf(settings)}/watchdog`, killCommand, context);
  const options: AgentOptions = {
    driverFor,
    connectionFor: gateway.connectionFor,
    graceMs: flags.stopSeconds * 1000,
    removeUnknown: flags.removeUnknown ?? false,
    lease: {
      now: () => uptime() * 1000,
      evacuateAfterSeconds: await watchdog?.resume(),
      onChange: (terms) => watchdog?.set(terms),
    },
  };
  const agent = new Agent(options, context);
  addAgentMetrics(agent, metrics);
  const publish = agent.observing(reporter.publish);
  outer.signal.addEventListener('abort', () => {
    const instances = sumOf([...agent.loops.values()], (loop) => loop.instances.filter(isActive).length);
    const advice = `"berth agent --driver ${flags.driver} --stop-all" stops them`;
    if (instances > 0) context.logger.info({ instances }, `the instances keep running; ${advice}`);
  });
  await runUntilFirstExit(context, [
    (inner) => reporterWithMetrics({ ...reporter, publish }, metrics, inner).run(),
    (inner) => agent.run(inner),
  ]);
}
