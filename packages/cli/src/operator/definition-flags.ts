import { type Definition, MILLI_PER_GPU, type Resources } from '@berth/api';
import { InvalidArgumentError } from 'commander';
import {
  listOf,
  type Pair,
  pairOf,
  parseAmount,
  parseInteger,
  parseName,
  parseNames,
  parsePositive,
  parseResource,
  parseSeconds,
  parseSpec,
  repeated,
  sizeParserFor,
} from './arguments.ts';
import { BadInput, type OperatorCommand } from './command.ts';
import { addGroupOptions, type GroupOptions, groupsOf } from './group-flags.ts';
import { parseFutureTime } from './times.ts';

export interface ResourceOptions {
  readonly cpus?: number;
  readonly memory?: number;
  readonly disk?: number;
  readonly resource?: readonly Pair<number>[];
}

export interface DefinitionOptions extends ResourceOptions, GroupOptions {
  readonly zone?: string;
  readonly rack?: string;
  readonly topology?: readonly Pair[];
  readonly gpus?: number;
  readonly gpuRequire?: string[];
  readonly count?: number;
  readonly require?: string[];
  readonly forbid?: string[];
  readonly prefer?: string[];
  readonly anyOf?: string[][];
  readonly aggregate?: string[];
  readonly anyAggregate?: string[][];
  readonly forbidAggregate?: string[];
  readonly only?: string[];
  readonly except?: string[];
  readonly near?: string[];
  readonly hints?: unknown;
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
    .option('--resource <class=number,...>', 'any other resource classes', listOf(parseResource));
}

export function resourcesOf({ cpus, memory, disk, resource = [] }: ResourceOptions): Resources {
  const others = resource.map(([resourceClass, wanted]): Pair<number> => [resourceClass.toUpperCase(), wanted]);
  return { ...withoutUndefined({ VCPU: cpus, MEMORY_MB: memory, DISK_GB: disk }), ...Object.fromEntries(others) };
}

export function topologyOf({ zone, rack, topology = [] }: DefinitionOptions): Record<string, string> {
  return { ...Object.fromEntries(topology), ...withoutUndefined({ zone, rack }) };
}

export function withoutUndefined<Value>(fields: Record<string, Value | undefined>): Record<string, Value> {
  return Object.fromEntries(Object.entries(fields).filter((field): field is [string, Value] => field[1] !== undefined));
}

/** Adds the flags that say what a workload needs and where it may be placed. */
export function addDefinitionOptions(command: OperatorCommand): OperatorCommand {
  const choices = repeated((text) => parseNames(text));
  addResourceOptions(command.optionsGroup('What each instance needs:'))
    .option('--gpus <number>', 'whole GPUs, or a share of one, such as 0.25', parseGpus)
    .option('--gpu-require <capability,...>', 'what each of those GPUs has, such as gpu:model:a100', parseNames)
    .optionsGroup('Where it may go:')
    .option('--zone <name>', 'only in this zone', parseName)
    .option('--rack <name>', 'only in a rack of this name, in any zone unless --zone is given', parseName)
    .option(
      '--topology <level=name,...>',
      'only in these domains of any level, such as row=r1',
      listOf(pairOf(parseName)),
    )
    .option('--aggregate <name,...>', 'only on hosts that are in all of these', parseNames)
    .option('--any-aggregate <name,...>', 'in at least one of these; repeat it for another choice', choices)
    .option('--forbid-aggregate <name,...>', 'in none of these', parseNames)
    .option('--require <capability,...>', 'only on hosts with all of these, such as storage:ssd', parseNames)
    .option('--any-of <capability,...>', 'with at least one of these; repeat it for another choice', choices)
    .option('--forbid <capability,...>', 'not on hosts with any of these', parseNames)
    .option('--prefer <capability,...>', 'rather on hosts with these', parseNames)
    .option('--only <host,...>', 'only on these hosts', parseNames)
    .option('--except <host,...>', 'not on these hosts', parseNames)
    .option('--near <provider,...>', 'as close to these as it can be', parseNames);
  return addGroupOptions(command)
    .optionsGroup('When it runs:')
    .option('--duration <time>', 'release it this long after it starts, such as 90m or 2d', parseSeconds)
    .option('--start-at <time>', 'book room from then: 22:00, +2h or "2027-03-01 09:00"', (text) =>
      parseFutureTime(text),
    )
    .optionsGroup('Options:')
    .option('--count <number>', 'how many instances, all or none; 1 by default', parseAmount)
    .option('--gang', 'if one instance stops, all do, and they start again together')
    .option('--tenant <name>', 'whose it is', parseName)
    .option('--priority <number>', 'a higher one may evict a lower; 0 by default', parseInteger)
    .option('--hints <json>', 'for plugins', parseSpec);
}

/** Turns the flags into a workload's definition. `defaultGroup` is the default of `--group`. */
export function definitionFromFlags(options: DefinitionOptions, defaultGroup: string): Definition {
  const { gpus, count, require, forbid, prefer, aggregate, only, except, near, tenant, priority } = options;
  const resources = resourcesOf(options);
  if (!gpus && !Object.values(resources).some(Boolean))
    throw new BadInput('Say what it needs, with --cpus, --memory, --disk, --gpus or --resource.');
  const { gang, duration: durationSeconds, startAt } = options;
  if (startAt && durationSeconds === undefined) throw new BadInput('A booking needs its end: add --duration.');
  const { gpuRequire, anyOf, anyAggregate, forbidAggregate, hints } = options;
  if (gpuRequire && !gpus) throw new BadInput('--gpu-require needs --gpus.');
  return {
    count,
    resources,
    parts: gpus ? [{ ...gpuPart(gpus), capabilities: gpuRequire && { require: gpuRequire } }] : undefined,
    capabilities: { require, forbid, prefer, anyOf },
    aggregates: { require: aggregate, forbid: forbidAggregate, anyOf: anyAggregate },
    topology: topologyOf(options),
    hosts: { only, except },
    groups: groupsOf(options, defaultGroup),
    near,
    tenant,
    priority,
    gang,
    durationSeconds,
    startAt,
    hints,
  };
}

function gpuPart(gpus: number): NonNullable<Definition['parts']>[number] {
  const share = Math.ceil(Math.min(gpus, 1) * MILLI_PER_GPU);
  return { name: 'gpu', count: Math.ceil(gpus), resources: { GPU_MILLI: share } };
}

function parseGpus(text: string): number {
  const gpus = parsePositive(text);
  if (gpus < 1 || Number.isInteger(gpus)) return gpus;
  throw new InvalidArgumentError('It must be a whole number, or a share below 1.');
}
