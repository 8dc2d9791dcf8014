// The work of `berth plan`. It is loaded only for that command, since it runs the services.
import { describeLoss, describeSurvival, formatCount } from '@berth/api';
import { FileError } from '@berth/base/files';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import { InvalidPluginError, loadPlugins, type Plugins } from '@berth/engine';
import {
  type HostPlan,
  HostPlanError,
  type HostPlanRequest,
  planHosts,
  readScenario,
  runScenario,
  type Shortage,
  stepsOf,
  withVirtualCluster,
} from '@berth/simulator';
import type { Snapshot } from '@berth/state/backup';
import { withTenant } from '../output/result-lines.ts';
import { withSizes } from '../output/sizes.ts';
import { section } from '../output/table.ts';
import { exitOn, type JsonOption, show, showProgress } from '../output/terminal.ts';
import { snapshotOfCell } from './cell-copy.ts';

export interface PlanFlags extends JsonOption, Pick<HostPlanRequest, 'like' | 'survive' | 'perRack' | 'max'> {
  readonly from?: string;
  readonly plugin?: readonly string[];
}

interface Demand {
  readonly paths: readonly string[];
  readonly boots: readonly object[];
  readonly topology: Readonly<Record<string, string>>;
}

export function plan(berth: Berth, demand: Demand, flags: PlanFlags): Promise<void> {
  return run(berth, demand, flags)
    .catch(exitOn(FileError, EXIT.badInput))
    .catch(exitOn(InvalidPluginError, EXIT.badInput))
    .catch(exitOn(HostPlanError, EXIT.badInput));
}

async function run(berth: Berth, { paths, boots, topology }: Demand, flags: PlanFlags): Promise<void> {
  const { like, survive, perRack, max, from } = flags;
  const demand = [...(await readScenario(paths)), ...stepsOf(boots.map((value) => ({ value, where: 'the flags' })))];
  const plugins = await loadPlugins(flags.plugin);
  showProgress('copying the cell');
  const snapshot = await (from ? snapshotAfter(from, plugins) : snapshotOfCell(berth.records()));
  const onTry = (hosts: number): void => showProgress(`trying ${formatCount(hosts, 'more host')}`);
  const answer = await planHosts(snapshot, { like, demand, survive, perRack, max, topology }, { plugins, onTry });
  show(answer, flags, planLines);
  if (answer.hosts === undefined) process.exitCode = EXIT.refused;
}

async function snapshotAfter(path: string, plugins: Plugins): Promise<Snapshot> {
  const steps = await readScenario([path]);
  return withVirtualCluster({ plugins }, async (cluster) => {
    for await (const event of runScenario(steps, cluster)) {
      if (event.kind === 'failure') throw new FileError(event.where, event.differences.join('; '));
      if (event.kind === 'result' && event.result.status === 'invalid' && !event.hasExpectedOutcome)
        throw new FileError(event.where ?? path, event.result.reason?.message ?? '');
    }
    return cluster.snapshot();
  });
}

function planLines({ like, hosts, domains, needsSpareRoom, covers, survival, shortage }: HostPlan): string[] {
  const more = (count: number): string => `${formatCount(count, 'more host')} like ${like}`;
  const headline =
    hosts === undefined
      ? `No number of hosts like ${like} was enough.`
      : hosts === 0
        ? 'You need no more hosts.'
        : `You need ${more(hosts)}.`;
  const places = domains.flatMap(({ topology, hosts: count, racks }) => {
    const levels = Object.entries(topology).map((each) => each.join(' '));
    const place = [...(racks > 0 ? [formatCount(racks, 'rack')] : []), ...levels].join(' in ');
    return place ? `${formatCount(count, 'host')} in ${place}` : [];
  });
  const advice =
    needsSpareRoom &&
    survival &&
    `That holds only if the work is not preemptible and is placed with "berth policy set spare.level=${survival.level} spare.count=${survival.count}".`;
  const what = covers === 'all' ? 'all work' : "what isn't preemptible";
  return [
    headline,
    ...(advice ? [advice] : []),
    ...section('Where', places),
    ...(survival
      ? section(`Then ${what} survives the loss of ${describeLoss(survival)}`, [describeSurvival(survival)])
      : []),
    ...(shortage
      ? section(`With ${shortage.hosts === 0 ? 'none' : shortage.hosts}`, [describeShortage(shortage)])
      : []),
  ];
}

function describeShortage({ unmet, survival }: Shortage): string {
  if (survival) return `survives ${describeLoss(survival)}: ${describeSurvival(survival)}`;
  const { workload = '', status, reason } = unmet ?? {};
  return `${withTenant(workload, unmet ?? {})} is ${status}: ${withSizes(reason?.message ?? '')}`;
}
