import {
  formatList,
  priorityOf,
  stringifyJson,
  type WaitDocument,
  type WaitingDocument,
  type WaitingFilters,
  type WorkloadDocument,
  type WorkloadFilters,
  workloadStatus,
} from '@berth/api';
import { groupBy } from '@berth/base';
import { escapeUnprintable } from '@berth/base/program';
import { type Command, Option } from 'commander';
import { describeAllocations, describeAmounts } from '../output/amounts.ts';
import { describeAwaitedStops, reasonLines, shortTime, statusCell } from '../output/result-lines.ts';
import { withSizes } from '../output/sizes.ts';
import { labelledValues, section, table } from '../output/table.ts';
import { type JsonOption, show } from '../output/terminal.ts';
import { parseName } from './arguments.ts';
import { addCommand, ownOptions } from './command.ts';
import { showList } from './output.ts';

export function addWorkloads(program: Command): void {
  const examples = ['workloads', 'workloads --host h1 --tenant acme', 'workloads web'];
  addCommand(program, 'workloads', 'list the workloads, or show one in full', examples)
    .alias('workload')
    .argument('[workload]', 'its name', parseName)
    .addOption(new Option('--status <status>', 'only those with this status').choices(workloadStatus.options))
    .option('--tenant <name>', 'of this tenant', parseName)
    .option('--host <name>', 'on this host, or on their way to it', parseName)
    .option('--group <name>', 'in this group', parseName)
    .option('--search <text>', 'with this in their name', parseName)
    .clientAction(async (berth, workload: string | undefined, options: JsonOption & WorkloadFilters) => {
      if (workload) return show(await berth.workload(workload, { tenant: options.tenant }), options, workloadLines);
      const filters = ownOptions(options);
      const whenEmpty =
        Object.keys(filters).length > 0 ? 'No workload matches.' : 'No workloads yet. "berth boot" places one.';
      await showList(berth.workloads(filters), options, workloadTable, whenEmpty);
    });
}

export function addWaiting(program: Command): void {
  addCommand(program, 'waiting', 'show the queue in order, with why each waits, and the bookings', [
    'waiting',
    'waiting --tenant acme',
  ])
    .option('--tenant <name>', 'only those of this tenant', parseName)
    .option('--group <name>', 'in this group', parseName)
    .option('--search <text>', 'with this in their name', parseName)
    .clientAction((berth, options: JsonOption & WaitingFilters) => {
      const filters = ownOptions(options);
      const whenEmpty = Object.keys(filters).length > 0 ? 'No wait matches.' : 'Nothing waits.';
      return showList(berth.waiting(filters), options, waitingTable, whenEmpty);
    });
}

function workloadTable(workloads: readonly WorkloadDocument[]): string[] {
  return table(
    ['WORKLOAD', 'STATUS', 'PLACED', 'TENANT', 'PRIORITY', 'ENDS', 'EACH NEEDS', 'HOSTS'],
    workloads.map((document) => {
      const { workload, status, instances, waiting = [], tenant, endsAt } = document;
      const wanted = waiting.reduce((sum, wait) => sum + wait.instances.length, instances.length);
      const hosts = formatList([...new Set(instances.map(({ host }) => host))]) || undefined;
      const placed = `${instances.length}/${wanted}`;
      return [
        workload,
        statusCell(status),
        placed,
        tenant,
        priorityOf(document),
        shortTime(endsAt),
        describeNeeds(document),
        hosts,
      ];
    }),
  );
}

function workloadLines(document: WorkloadDocument): string[] {
  const { workload, status, instances, waiting = [], tenant, priority, endsAt, managedBy, ...definition } = document;
  const { id: _id, count: _count, resources: _resources, ...others } = definition;
  const parts = others.parts?.map(({ resources, ...part }) => ({
    ...part,
    resources: resources && describeAmounts(resources),
  }));
  const otherFields = Object.fromEntries(
    Object.entries({ ...others, parts }).map(([key, value]) => [key, stringifyJson(value)]),
  );
  const rows = instances.map(({ instance, state, host, move, claim, allocations, startsAfter }) => [
    `#${instance}`,
    statusCell(state),
    describeAwaitedStops(move?.startsAfter ?? startsAfter),
    host,
    move?.to,
    claim,
    describeAllocations(allocations, host),
  ]);
  return [
    ...labelledValues({
      Workload: workload,
      Status: statusCell(status),
      Tenant: tenant,
      'Managed by': managedBy,
      Priority: String(priorityOf({ priority })),
      Ends: shortTime(endsAt),
      'Each needs': describeNeeds(document),
    }),
    ...section(managedBy === undefined ? 'Its boot also said' : 'Also recorded', labelledValues(otherFields)),
    ...section('Instances', table(['INSTANCE', 'STATE', 'WAITS FOR', 'HOST', 'MOVING TO', 'CLAIM', 'HOLDS'], rows)),
    ...waiting.flatMap((wait) =>
      section(
        `${status === 'booked' ? 'Booked at' : 'Waiting since'} ${shortTime(wait.since)}: ${instanceNumbersOf(wait)}`,
        [
          ...reasonLines(wait.obstacle ?? wait.reason),
          ...labelledValues({
            'keeps:': describeShares(wait),
            'expected start:': shortTime(wait.expectedStart),
            'room held on:': wait.reserved && formatList(wait.reserved),
          }),
        ],
      ),
    ),
    ...lastFailureLines(document),
  ];
}

/** The members of a gang share one failure, which is shown once. */
function lastFailureLines({ instances, waiting = [] }: WorkloadDocument): string[] {
  const holders = [
    ...instances.map(({ instance, lastFailure }) => ({ instances: [instance], lastFailure })),
    ...waiting,
  ];
  const byFailure = groupBy(holders, ({ lastFailure }) => JSON.stringify(lastFailure ?? null));
  return [...byFailure.values()].flatMap((alike) => {
    const failure = alike[0]?.lastFailure;
    if (!failure) return [];
    const numbers = instanceNumbersOf({ instances: alike.flatMap((each) => each.instances) });
    const words = (failure.message?.trim() || 'Its agent gave no message.').split(/\r?\n/).map(escapeUnprintable);
    return section(`Last failure of ${numbers}: on ${failure.host} at ${shortTime(failure.time)}`, words);
  });
}

function waitingTable(waits: readonly WaitingDocument[]): string[] {
  return table(
    ['WORKLOAD', 'INSTANCES', 'TENANT', 'PRIORITY', 'SINCE', 'UNTIL', 'EXPECTED START', 'ROOM HELD ON', 'KEEPS', 'WHY'],
    waits.map((wait) => [
      wait.workload,
      instanceNumbersOf(wait),
      wait.tenant,
      wait.priority,
      shortTime(wait.since),
      shortTime(wait.until),
      shortTime(wait.expectedStart),
      wait.reserved && formatList(wait.reserved),
      describeShares(wait),
      withSizes((wait.obstacle ?? wait.reason).message),
    ]),
  );
}

function describeNeeds({ resources = {}, parts = [] }: WorkloadDocument): string {
  const devices = parts.flatMap(({ count = 1, resources: each }) =>
    each ? [`${count} × ${describeAmounts(each)}`] : [],
  );
  return [describeAmounts(resources), ...devices].filter(Boolean).join('; ');
}

function describeShares({ allocations }: WaitDocument): string | undefined {
  return allocations && describeAllocations(allocations);
}

function instanceNumbersOf({ instances }: Pick<WaitDocument, 'instances'>): string {
  return formatList(instances.map((instance) => `#${instance}`));
}
