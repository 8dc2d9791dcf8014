// The commands that describe the cell as a whole: status, capabilities and capacity.
import {
  type CapabilityDocument,
  type CapacityDocument,
  describeEvacuationPause,
  describeLoss,
  describeSurvival,
  formatCount,
  type StatusDocument,
  type SurvivalDocument,
} from '@berth/api';
import type { Command } from 'commander';
import { describeHosts, usageTable } from '../output/amounts.ts';
import { conflictLines } from '../output/provider-lines.ts';
import { describeRebalance } from '../output/rebalance-lines.ts';
import { reasonLines } from '../output/result-lines.ts';
import { classLabel } from '../output/sizes.ts';
import { alignColumns, labelledValues, section, table } from '../output/table.ts';
import { type JsonOption, printLines, show, showProgress } from '../output/terminal.ts';
import { parseName } from './arguments.ts';
import { addCommand } from './command.ts';
import { addDefinitionOptions, type DefinitionOptions, definitionFromFlags } from './definition-flags.ts';
import { advise, showList } from './output.ts';

/** The group name for `--apart` and `--together` in `berth capacity`, when `--group` is not given. */
const DEFAULT_GROUP = 'berth capacity';

export function addStatus(program: Command): void {
  const command = addCommand(program, 'status', 'show the cell at a glance', ['status', 'status --json']);
  command.option('--no-survival', "don't check what the cell survives, which takes seconds in a large one");
  command.clientAction(async (berth, options: JsonOption & { survival: boolean }) => {
    const status = await berth.status();
    // In a large cell the second answer takes seconds.
    if (!options.json) printLines(statusLines(status));
    showProgress('checking what the cell survives');
    const survival = options.survival ? await berth.survival() : undefined;
    show({ ...status, survival }, options, () => (survival && status.instances > 0 ? survivalLines(survival) : []));
    if (status.hosts.total === 0) advise('No hosts yet. "berth providers add" adds some.', options);
  });
}

function statusLines(status: StatusDocument): string[] {
  const { cell, sequence, hosts, evacuationPaused, pools, aggregates, workloads, instances, moving, waiting } = status;
  // The gateway may be of an older release.
  const { hard = 0, soft = 0, examples = [] } = { ...status.brokenGroups };
  return [
    ...labelledValues({
      Cell: `${cell}, at commit ${sequence}`,
      Hosts: describeHosts(hosts),
      Evacuation: evacuationPaused && `paused: ${describeEvacuationPause(evacuationPaused)}`,
      Pools: pools > 0 && String(pools),
      Aggregates: String(aggregates),
      Workloads: String(workloads),
      Instances: `${instances} placed, ${moving} moving, ${waiting} waiting${status.booked ? `, ${status.booked} booked` : ''}`,
      Groups:
        hard + soft > 0 && `${hard + soft} broken (${hard} hard, ${soft} soft); "berth rebalance" mends what it can`,
      Policy: `${status.strategy} strategy, ${status.solver} solver`,
    }),
    ...section('Problems', status.problems?.map(({ message }) => message) ?? []),
    ...section('Conflicts', [
      ...conflictLines(status.conflicts),
      ...(status.moreConflicts ? [`and ${status.moreConflicts} more`] : []),
    ]),
    ...section('Rebalances under way', status.rebalances?.map(describeRebalance) ?? []),
    ...section('Broken groups', examples),
    ...section('Use', usageTable(status.resources)),
  ];
}

function survivalLines({ covers, ownWorkOnly, levels, unchecked = [] }: SurvivalDocument): string[] {
  return section(
    covers === 'all' ? 'Survives the loss of' : "What isn't preemptible survives the loss of",
    alignColumns([
      ...levels.map((each) => [describeLoss(each), describeSurvival(each)]),
      ...unchecked.map((level) => [`any ${level}`, 'unknown: the check reached its time limit']),
    ]).concat(ownWorkOnly ? "This leaves out another scheduler's instances, which Berth doesn't restart." : []),
  );
}

export function addCapabilities(program: Command): void {
  const examples = ['capabilities', 'capabilities hw:cpu'];
  addCommand(program, 'capabilities', 'list what the providers can do, by namespace', examples)
    .argument('[namespace]', 'only this one, and those inside it', parseName)
    .clientAction((berth, namespace: string | undefined, options: JsonOption) => {
      const capabilities = berth.capabilities({ namespace: namespace?.replace(/:\*?$/, '') });
      const whenEmpty = `No provider has a capability${namespace ? ` in ${namespace}` : ''}.`;
      return showList(capabilities, options, capabilityTable, whenEmpty);
    });
}

function capabilityTable(capabilities: readonly CapabilityDocument[]): string[] {
  const sorted = capabilities.toSorted((one, other) => one.namespace.localeCompare(other.namespace, 'en'));
  return table(
    ['NAMESPACE', 'CAPABILITY', 'PROVIDERS'],
    sorted.map(({ namespace, capability, providers }, index) => [
      namespace === sorted[index - 1]?.namespace ? '' : namespace,
      capability,
      providers,
    ]),
  );
}

export function addCapacity(program: Command): void {
  const command = addCommand(program, 'capacity', 'count how many more of a shape fit, and what runs out first', [
    'capacity --cpus 4 --memory 16G',
    'capacity --gpus 1 --zone a',
    'capacity --gpus 8 --tenant ml --start-at 22:00 --duration 8h',
  ]);
  addDefinitionOptions(command)
    .option('--no-preemptible', "count work that can't be preempted, and so can't use spare room")
    .clientAction(async (berth, options: JsonOption & DefinitionOptions & { preemptible: boolean }) => {
      const definition = { ...definitionFromFlags(options, DEFAULT_GROUP), preemptible: options.preemptible };
      showProgress('counting');
      show(await berth.capacity(definition), options, (document) => capacityLines(document, options.count));
    });
}

function capacityLines({ fits, atLeast, hosts, runsOutFirst, reason }: CapacityDocument, count = 1): string[] {
  const what = count === 1 ? 'more' : `more ${fits === 1 ? 'boot' : 'boots'} of ${count} instances`;
  const headline = `${atLeast ? 'At least ' : ''}${fits} ${what} would fit, on ${formatCount(hosts, 'host')}.`;
  const bottlenecks = runsOutFirst.map((each) => [classLabel(each.what), `on ${formatCount(each.hosts, 'host')}`]);
  return [
    fits === 0 ? 'No more would fit.' : headline,
    ...section('What runs out first', alignColumns(bottlenecks)),
    ...(fits === 0 || (runsOutFirst.length === 0 && !atLeast)
      ? section(fits === 0 ? 'Why' : 'Why no more', reasonLines(reason))
      : []),
  ];
}
