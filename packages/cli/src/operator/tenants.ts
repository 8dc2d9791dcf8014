import { isSized, MILLI_PER_GPU } from '@berth/api';
import type { Berth } from '@berth/client/library';
import { type Command, InvalidArgumentError } from 'commander';
import { CLASSES_BY_FLAG } from '../output/amounts.ts';
import { tenantLines, tenantTable } from '../output/tenant-lines.ts';
import { type JsonOption, show } from '../output/terminal.ts';
import {
  listOf,
  type Pair,
  pairOf,
  parseAmount,
  parseDecimal,
  parseName,
  parsePositive,
  parseResource,
  sizeParserFor,
} from './arguments.ts';
import { addCommand, addDefaultCommand, BadInput } from './command.ts';
import { advise, showList, showResult } from './output.ts';

const SETTING = /^(?:(parent|weight|quota|limit)|(quota|limit)\.(.+))$/;

type Setting = readonly [field: string, resourceClass?: string];

interface SetOptions extends JsonOption {
  readonly parent?: string;
  readonly quota?: Pair<number>[];
  readonly limit?: Pair<number>[];
  readonly weight?: number;
  readonly unset?: Setting[];
}

export function addTenants(program: Command): void {
  const parent = addCommand(program, 'tenants', 'share the fleet: quotas, limits and weights, and use against them', [
    'tenants',
    'tenants set ml --quota gpus=64 --limit gpus=128',
  ]).alias('tenant');
  addDefaultCommand(parent, 'list the tenants as a tree, or show one', ['tenants', 'tenants ml'])
    .argument('[tenant]', 'its name', parseName)
    .option('--search <text>', 'only those with this in their name', parseName)
    .clientAction(async (berth, tenant: string | undefined, options: JsonOption & { search?: string }) => {
      const { search } = options;
      if (tenant) return show(await berth.tenant(tenant), options, tenantLines);
      const whenEmpty = search ? 'No tenant matches.' : 'No tenants yet. "berth tenants set" makes one.';
      await showList(berth.tenants({ search }), options, tenantTable, whenEmpty);
    });
  addCommand(parent, 'set', 'create or change a tenant; what you leave out stays', [
    'tenants set ml --quota cpus=512,memory=4T,gpus=64 --limit gpus=128',
    'tenants set vision --parent ml --weight 2 --limit FPGA=4',
    'tenants set vision --unset parent,limit.FPGA',
  ])
    .argument('<tenant>', 'its name', parseName)
    .option(
      '--quota <class=amount,...>',
      'what it is guaranteed: cpus, memory, disk, gpus or any class',
      listOf(parseClassAmount),
    )
    .option('--limit <class=amount,...>', 'what it and the tenants below it may never exceed', listOf(parseClassAmount))
    .option('--parent <tenant>', 'the tenant above it', parseName)
    .option('--weight <number>', 'its fair share among its siblings; 1 by default', parsePositive)
    .option(
      '--unset <setting,...>',
      'remove parent, weight, quota or limit, or a class, as in limit.gpus',
      listOf(parseSetting),
    )
    .clientAction(setTenant);
  addCommand(parent, 'delete', "remove a tenant's settings; its workloads stay", ['tenants delete ml'])
    .argument('<tenant>', 'its name', parseName)
    .clientAction(async (berth, tenant: string, options: JsonOption) =>
      showResult(await berth.command({ type: 'tenant.delete', tenant }), options, {
        'in-use': 'Delete those first, or give them another --parent with "berth tenants set".',
      }),
    );
}

async function setTenant(berth: Berth, tenant: string, options: SetOptions): Promise<void> {
  const { parent, weight, unset = [] } = options;
  const amountsOf = (bound: 'quota' | 'limit'): Record<string, number | null> | undefined => {
    const removed = unset.flatMap(([field, name]): Pair<null>[] => (field === bound && name ? [[name, null]] : []));
    const changes = [...removed, ...(options[bound] ?? [])];
    return changes.length > 0 ? Object.fromEntries(changes) : undefined;
  };
  const changes = { parent, weight, quota: amountsOf('quota'), limit: amountsOf('limit') };
  const removed = unset.flatMap(([field, name]) => (name ? [] : (field as keyof typeof changes)));
  const both = removed.find((field) => options[field] !== undefined);
  if (both) throw new BadInput(`Give either --${both} or --unset ${both}.`);
  const removals = Object.fromEntries(removed.map((field) => [field, null]));
  showResult(await berth.command({ type: 'tenant.set', tenant, ...changes, ...removals }), options);
  await adviseOnGpuClass(berth, options);
}

/** `GPU` is a valid class, but one that a fleet seldom has. */
async function adviseOnGpuClass(berth: Berth, options: SetOptions): Promise<void> {
  const mistaken = (['quota', 'limit'] as const).flatMap((bound) =>
    (options[bound] ?? []).filter(([name]) => /^GPUS?$/.test(name)).map(([name, amount]) => ({ bound, name, amount })),
  );
  if (mistaken.length === 0 || options.json) return;
  const { resources } = await berth.status();
  for (const { bound, name, amount } of mistaken)
    if (resources.GPU_MILLI && !resources[name])
      advise(
        `The fleet has no class ${name}. For GPUs, use --${bound} gpus=${amount} --unset ${bound}.${name}.`,
        options,
      );
}

function classNamed(name: string): string {
  return CLASSES_BY_FLAG.get(name) ?? name.toUpperCase();
}

/** `memory`, `disk` and `gpus` are read as those flags are. A class by its own name also takes a plain number. */
function parseClassAmount(text: string): Pair<number> {
  const [name, amount] = pairOf(String)(text);
  const resourceClass = classNamed(name);
  if (name === 'gpus') return [resourceClass, Math.round(parseDecimal(amount) * MILLI_PER_GPU)];
  if (!CLASSES_BY_FLAG.has(name)) return parseResource(text);
  return [resourceClass, (isSized(resourceClass) ? sizeParserFor(resourceClass) : parseAmount)(amount)];
}

function parseSetting(text: string): Setting {
  const [, field, bound, name] = SETTING.exec(text) ?? [];
  if (field) return [field];
  if (bound && name) return [bound, classNamed(name)];
  throw new InvalidArgumentError('It must be parent, weight, quota, limit, quota.CLASS or limit.CLASS.');
}
