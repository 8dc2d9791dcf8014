import { type Definition, MILLI_PER_GPU, type Resources } from '@berth/api';
import { InvalidArgumentError, Option } from 'commander';
import {
  listOf,
  type Pair,
  pairOf,
  parseAmount,
  parseInteger,
  parseName,
  parseNames,
  parsePositive,
  parseSeconds,
  sizeParserFor,
} from './arguments.ts';
import { BadInput, type OperatorCommand } from './command.ts';
import { parseFutureTime } from './times.ts';

export interface ResourceOptions {
  readonly cpus?: number;
  readonly memory?: number;
  readonly disk?: number;
  readonly resource?: readonly Pair<number>[];
}

export interface DefinitionOptions extends ResourceOptions {
  readonly zone?: string;
  readonly rack?: string;
  readonly gpus?: number;
  readonly count?: number;
  readonly require?: string[];
  readonly forbid?: string[];
  readonly prefer?: string[];
  readonly aggregate?: string[];
  readonly only?: string[];
  readonly except?: string[];
  readonly near?: string[];
  readonly apart?: string;
  readonly together?: string;
  readonly group?: string;
  readonly tenant?: string;
  readonly priority?: number;
  readonly gang?: boolean;
  readonly duration?: number;
  readonly startAt?: string;
}

export function addResourceOptions(command: OperatorCommand): OperatorCommand {
  return command
    .option('--cpus <number>', 'VCPU', parseAmount)
    .option('--memory <size>', 'MEMORY_MB, such as 512M or 16G', sizeParserFor('MEMORY_MB'))
    .option('--disk <size>', 'DISK_GB, such as 40G or 2T', sizeParserFor('DISK_GB'))
    .option('--resource <class=number,...>', 'any other resource classes', listOf(pairOf(parseAmount)));
}

export function resourcesOf({ cpus, memory, disk, resource = [] }: ResourceOptions): Resources {
  const others = resource.map(([resourceClass, wanted]): Pair<number> => [resourceClass.toUpperCase(), wanted]);
  return { ...withoutUndefined({ VCPU: cpus, MEMORY_MB: memory, DISK_GB: disk }), ...Object.fromEntries(others) };
}

export function topologyOf({ zone, rack }: DefinitionOptions): Record<string, string> {
  return withoutUndefined({ zone, rack });
}

export function withoutUndefined<Value>(fields: Record<string, Value | undefined>): Record<string, Value> {
  return Object.fromEntries(Object.entries(fields).filter((field): field is [string, Value] => field[1] !== undefined));
}

/** Adds the flags that say what a workload needs and where it may be placed. */
export function addDefinitionOptions(command: OperatorCommand): OperatorCommand {
  const together = new Option('--together <level>', 'all instances in one host, rack or zone');
  return addResourceOptions(command.optionsGroup('What each instance needs:'))
    .option('--gpus <number>', 'whole GPUs, or a share of one, such as 0.25', parseGpus)
    .optionsGroup('Where it may go:')
    .option('--zone <name>', 'only in this zone', parseName)
    .option('--rack <name>', 'only in a rack of this name, in any zone unless --zone is given', parseName)
    .option('--aggregate <name,...>', 'only on hosts that are in all of these', parseNames)
    .option('--require <capability,...>', 'only on hosts with all of these, such as storage:ssd', parseNames)
    .option('--forbid <capability,...>', 'not on hosts with any of these', parseNames)
    .option('--prefer <capability,...>', 'rather on hosts with these', parseNames)
    .option('--only <host,...>', 'only on these hosts', parseNames)
    .option('--except <host,...>', 'not on these hosts', parseNames)
    .option('--near <provider,...>', 'as close to these as it can be', parseNames)
    .option('--apart <level>', 'no two instances in one host, rack or zone', parseName)
    .addOption(together.argParser(parseName).conflicts('apart'))
    .option('--group <name>', 'share --apart or --together with the other workloads of this group', parseName)
    .optionsGroup('When it runs:')
    .option('--duration <time>', 'release it this long after it starts, such as 90m or 2d', parseSeconds)
    .option('--start-at <time>', 'book room from then: 22:00, +2h or "2027-03-01 09:00"', (text) =>
      parseFutureTime(text),
    )
    .optionsGroup('Options:')
    .option('--count <number>', 'how many instances, all or none; 1 by default', parseAmount)
    .option('--gang', 'if one instance stops, all do, and they start again together')
    .option('--tenant <name>', 'whose it is', parseName)
    .option('--priority <number>', 'a higher one may evict a lower; 0 by default', parseInteger);
}

/** Turns the flags into a workload's definition. `defaultGroup` names the group of `--apart` or `--together`. */
export function definitionFromFlags(options: DefinitionOptions, defaultGroup: string): Definition {
  const { gpus, count, require, forbid, prefer, aggregate, only, except, near, tenant, priority } = options;
  const resources = resourcesOf(options);
  if (!gpus && !Object.values(resources).some(Boolean))
    throw new BadInput('Say what it needs, with --cpus, --memory, --disk, --gpus or --resource.');
  const { gang, duration: durationSeconds, startAt } = options;
  if (startAt && durationSeconds === undefined) throw new BadInput('A booking needs its end: add --duration.');
  return {
    count,
    resources,
    parts: gpus ? [gpuPart(gpus)] : undefined,
    capabilities: { require, forbid, prefer },
    aggregates: { require: aggregate },
    topology: topologyOf(options),
    hosts: { only, except },
    groups: groupsOf(options, defaultGroup),
    near,
    tenant,
    priority,
    gang,
    durationSeconds,
    startAt,
  };
}

function gpuPart(gpus: number): NonNullable<Definition['parts']>[number] {
  const share = Math.ceil(Math.min(gpus, 1) * MILLI_PER_GPU);
  return { name: 'gpu', count: Math.ceil(gpus), resources: { GPU_MILLI: share } };
}

function groupsOf({ apart, together, group }: DefinitionOptions, defaultGroup: string): Definition['groups'] {
  const level = apart ?? together;
  if (level) return [{ name: group ?? defaultGroup, policy: apart ? 'anti-affinity' : 'affinity', level }];
  if (group) throw new BadInput('--group needs its rule: add --apart or --together.');
  return undefined;
}

function parseGpus(text: string): number {
  const gpus = parsePositive(text);
  if (gpus < 1 || Number.isInteger(gpus)) return gpus;
  throw new InvalidArgumentError('It must be a whole number, or a share below 1.');
}
