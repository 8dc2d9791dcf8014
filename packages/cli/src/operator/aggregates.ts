import { type AggregateDocument, formatList } from '@berth/api';
import type { Berth } from '@berth/client/library';
import type { Command } from 'commander';
import { alignColumns, labelledValues, section, table } from '../output/table.ts';
import { type JsonOption, show } from '../output/terminal.ts';
import {
  type Pair,
  pairOf,
  parseAmount,
  parseName,
  parseNames,
  parseNamesOrNone,
  parsePositive,
  repeated,
} from './arguments.ts';
import { addCommand, addDefaultCommand } from './command.ts';
import { withoutUndefined } from './definition-flags.ts';
import { showList, showResult } from './output.ts';

interface SetOptions extends JsonOption {
  readonly add?: string[];
  readonly remove?: string[];
  readonly maxInstances?: number;
  readonly maxIoOps?: number;
  readonly cpuRatio?: number;
  readonly memoryRatio?: number;
  readonly diskRatio?: number;
  readonly zone?: string;
  readonly tenants?: string[];
  readonly isolated?: boolean;
  readonly capability?: string[];
  readonly set?: Pair[];
  readonly unset?: string[];
}

export function addAggregates(program: Command): void {
  const parent = addCommand(program, 'aggregate', 'group hosts, and set limits on the groups', [
    'aggregate',
    'aggregate set general --add h1,h2 --max-instances 40',
  ]).alias('aggregates');
  addDefaultCommand(parent, 'list the aggregates, or show one in full', ['aggregate', 'aggregate general'])
    .argument('[aggregate]', 'its name', parseName)
    .clientAction(async (berth, aggregate: string | undefined, options: JsonOption) => {
      if (aggregate) return show(await berth.aggregate(aggregate), options, aggregateLines);
      const whenEmpty = 'No aggregates yet. "berth aggregate set" makes one.';
      await showList(berth.aggregates(), options, aggregateTable, whenEmpty);
    });
  addSet(parent);
  addCommand(parent, 'delete', 'remove an aggregate; its hosts stay', ['aggregate delete general'])
    .argument('<aggregate>', 'its name', parseName)
    .clientAction(async (berth, aggregate: string, options: JsonOption) =>
      showResult(await berth.command({ type: 'aggregate.delete', aggregate }), options),
    );
}

function addSet(parent: Command): void {
  addCommand(parent, 'set', 'create or change an aggregate; what you leave out stays', [
    'aggregate set general --add h1,h2 --max-instances 40 --cpu-ratio 4',
    'aggregate set ssd --add h2 --capability storage:ssd',
    'aggregate set general --remove h1 --unset max_instances_per_host',
  ])
    .argument('<aggregate>', 'its name', parseName)
    .option('--add <provider,...>', 'new members', parseNames)
    .option('--remove <provider,...>', 'members that leave', parseNames)
    .option('--max-instances <number>', 'the most instances on each member', parseAmount)
    .option('--max-io-ops <number>', 'the most starts and other I/O operations on each', parseAmount)
    .option('--cpu-ratio <ratio>', "how far each member's VCPU is overcommitted", parsePositive)
    .option('--memory-ratio <ratio>', 'its MEMORY_MB', parsePositive)
    .option('--disk-ratio <ratio>', 'its DISK_GB', parsePositive)
    .option('--zone <name>', "the members' zone, whatever they report", parseName)
    .option('--tenants <name,...>', 'only these may use the members', parseNames)
    .option('--isolated', 'only boots that name the aggregate may use them')
    .option('--no-isolated', 'or any boot')
    .option('--capability <capability,...>', "what it gives its members; '' for nothing", parseNamesOrNone)
    .option('--set <key=value>', 'any metadata; it may be repeated', repeated(pairOf(String)))
    .option('--unset <key,...>', 'metadata to remove, by the keys that "berth aggregate" shows', parseNames)
    .clientAction(setAggregate);
}

async function setAggregate(berth: Berth, aggregate: string, options: SetOptions): Promise<void> {
  const { add: addProviders, remove: removeProviders, capability: capabilities, set = [], unset = [] } = options;
  const metadata = {
    ...Object.fromEntries(unset.map((key) => [key, null])),
    ...Object.fromEntries(set),
    ...withoutUndefined<string | number | boolean>({
      max_instances_per_host: options.maxInstances,
      max_io_ops_per_host: options.maxIoOps,
      cpu_allocation_ratio: options.cpuRatio,
      ram_allocation_ratio: options.memoryRatio,
      disk_allocation_ratio: options.diskRatio,
      availability_zone: options.zone,
      filter_tenant_id: options.tenants?.join(','),
      isolated: options.isolated,
    }),
  };
  const changes = { addProviders, removeProviders, capabilities, metadata };
  showResult(await berth.command({ type: 'aggregate.set', aggregate, ...changes }), options);
}

function aggregateTable(aggregates: readonly AggregateDocument[]): string[] {
  return table(
    ['AGGREGATE', 'MEMBERS', 'CAPABILITIES', 'METADATA'],
    aggregates.map(({ aggregate, providers, capabilities, metadata }) => [
      aggregate,
      formatList(providers) || 'none',
      capabilities.join(', ') || undefined,
      Object.entries(metadata)
        .map((entry) => entry.join('='))
        .join(', ') || undefined,
    ]),
  );
}

function aggregateLines({ aggregate, providers, capabilities, metadata }: AggregateDocument): string[] {
  return [
    ...labelledValues({ Aggregate: aggregate, Capabilities: capabilities.join(', ') }),
    ...section('Metadata', alignColumns(Object.entries(metadata).map(([key, value]) => [key, String(value)]))),
    ...section('Members', alignColumns(providers.map((provider) => [provider]))),
  ];
}
