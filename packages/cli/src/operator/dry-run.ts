// --dry-run of the commands that change a status: it runs them on an export of the cell, in the simulator.
import { text } from 'node:stream/consumers';
import { formatCount, formatList, type ProviderStatus, parseJson, topicOf } from '@berth/api';
import { FatalError, sumOf } from '@berth/base';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import { InvalidPluginError, loadPlugins } from '@berth/engine';
import {
  type Departure,
  previewStatus,
  runScenario,
  type SendStep,
  type StatusPreview,
  type Step,
  startVirtualCluster,
  stepsOf,
  type VirtualCluster,
} from '@berth/simulator';
import pMap from 'p-map';
import { stuckLines } from '../output/provider-lines.ts';
import { instanceLabel, statusLine } from '../output/result-lines.ts';
import { exitOn, show, showProgress } from '../output/terminal.ts';
import { advise } from './output.ts';
import { commandsToSet, type ProviderFields } from './set-providers.ts';
import type { StatusOptions } from './statuses.ts';

const MESSAGES_PER_BATCH = 1000;
const NO_EFFECT: StatusPreview = { moves: [], evictions: [], stuck: [] };
const VERBS: Record<ProviderStatus, string> = {
  enabled: 'enable',
  disabled: 'disable',
  draining: 'drain',
  fenced: 'fence',
};

type StatusFields = ProviderFields & { readonly status: ProviderStatus };

export async function showDryRun(
  berth: Berth,
  providers: readonly string[],
  fields: StatusFields,
  options: StatusOptions,
): Promise<void> {
  await pMap(providers, (name) => berth.provider(name), { concurrency: 8 });
  const { status } = fields;
  if (status === 'enabled' || status === 'disabled') return showPreviews([[providers, NO_EFFECT]], status, options);
  await withCopyOfCell(berth, options, async (cluster) =>
    showPreviews([[providers, await previewStatus(cluster, commandsToSet(providers, fields))]], status, options),
  );
}

/** Drains and enables the hosts in turns of `atATime`, until one is stuck. */
export function showMaintenanceDryRun(
  berth: Berth,
  hosts: readonly string[],
  deadlineSeconds: number | undefined,
  options: StatusOptions & { readonly atATime: number },
): Promise<void> {
  return withCopyOfCell(berth, options, async (cluster) => {
    const previews: Array<[string[], StatusPreview]> = [];
    await cluster.sendTogether(commandsToSet(hosts, { maintenance: { run: 'dry run', step: 'pending' } }));
    for (let first = 0; first < hosts.length && !previews.at(-1)?.[1].stuck.length; first += options.atATime) {
      const some = hosts.slice(first, first + options.atATime);
      showProgress(`simulating: ${first} of ${formatCount(hosts.length, 'host')}`);
      previews.push([some, await previewStatus(cluster, commandsToSet(some, { status: 'draining', deadlineSeconds }))]);
      await cluster.sendTogether(commandsToSet(some, { status: 'enabled', maintenance: null }));
    }
    const left = hosts.slice(previews.length * options.atATime);
    if (left.length > 0) advise(`The run would stop before it reaches ${formatList(left)}.`, options);
    showPreviews(previews, 'draining', options);
  });
}

function withCopyOfCell(
  berth: Berth,
  { plugin }: StatusOptions,
  work: (cluster: VirtualCluster) => Promise<void>,
): Promise<void> {
  const run = async (): Promise<void> => {
    const plugins = await loadPlugins(plugin);
    const lines = (await text(berth.export())).split('\n').filter(Boolean);
    const steps = stepsOf(lines.map((line) => ({ value: parseJson(line), where: 'the export' }))).flatMap(inBatches);
    const cluster = await startVirtualCluster({ plugins });
    try {
      let done = 0;
      for await (const event of runScenario(steps, cluster)) {
        showProgress(`copying the cell: ${Math.min(++done, lines.length)} of ${lines.length}`);
        if (event.kind === 'result' && event.result.status === 'invalid')
          throw new FatalError(
            `The cell can't be simulated: ${event.result.reason?.message}. --plugin names its plugins.`,
          );
      }
      await work(cluster);
    } finally {
      await cluster.stop();
    }
  };
  return run().catch(exitOn(InvalidPluginError, EXIT.badInput));
}

/** Reports and commands take effect in their topic's order, so they need not wait for each other's results. */
function inBatches(step: Step): Step[] {
  if (step.type !== 'messages') return [step];
  const batches: SendStep[] = [];
  for (const each of step.messages) {
    const [last, topic] = [batches.at(-1), topicOf(each.message)];
    const joins = last && topic !== 'requests' && topic === topicOf(last.messages[0]?.message);
    if (joins && last.messages.length < MESSAGES_PER_BATCH) last.messages.push(each);
    else batches.push({ ...step, type: 'sim.batch', messages: [each] });
  }
  return batches;
}

function showPreviews(
  previews: ReadonlyArray<readonly [providers: readonly string[], StatusPreview]>,
  status: ProviderStatus,
  options: StatusOptions,
): void {
  const line = (what: string, { from, to, ...name }: Departure): string =>
    statusLine(what, `${instanceLabel(name)} from ${from}${to === undefined ? ', and no host takes it' : ` to ${to}`}`);
  for (const [providers, preview] of previews)
    show({ dryRun: true, status, providers, ...preview }, options, ({ moves, evictions, stuck }) => [
      ...providers.map((name) => statusLine(VERBS[status], name)),
      ...moves.map((each) => line('move', each)),
      ...evictions.map((each) => line('evict', each)),
      ...stuckLines({ stuck }),
    ]);
  const total = (kind: keyof StatusPreview): number => sumOf(previews, ([, preview]) => preview[kind].length);
  const [evictions, stuck] = [previews.flatMap(([, each]) => each.evictions), total('stuck')];
  const stranded = evictions.filter(({ to }) => to === undefined).length;
  const counts = `${formatCount(total('moves'), 'move')}, ${formatCount(evictions.length, 'eviction')}`;
  const effect = ` It would take ${counts}, and leave ${stuck} stuck and ${stranded} waiting.`;
  advise(`A dry run: nothing was changed.${previews[0]?.[1] === NO_EFFECT ? '' : effect}`, options);
  if (stuck + stranded > 0) process.exitCode = EXIT.unfinished;
}
