import { LIMITS, MAX_SPARE_DOMAINS } from '@berth/api';
import { optionFor } from '@berth/base/settings';
import { type Command, InvalidArgumentError } from 'commander';
import type { PlanFlags } from '../fleet/plan-hosts.ts';
import { parseCount, parseName } from './arguments.ts';
import { addCommand } from './command.ts';
import {
  addDefinitionOptions,
  type DefinitionOptions,
  definitionFromFlags,
  resourcesOf,
  topologyOf,
} from './definition-flags.ts';

const DEFAULT_MAX_HOSTS = 1000;
const WORKLOAD = 'planned-demand';

type PlanOptions = DefinitionOptions & PlanFlags;

export function addPlan(program: Command): void {
  const command = addCommand(program, 'plan', 'find how many more hosts a demand needs, and still survive a loss', [
    'plan --like h1 --count 200 --cpus 8 --memory 32G --survive rack',
    'plan --like gpu-1 next-quarter.yaml --survive host=2',
    'plan --like h1 --survive zone    # for the work that the cell has now',
  ])
    .argument('[file...]', 'the demand, as boots or any other messages; the flags add one shape to it')
    .requiredOption('--like <host>', 'the new hosts get its hardware, capabilities and aggregates', parseName)
    .option('--survive <level[=count]>', 'such as rack or host=2; by default what the policy spare says', parseLoss)
    .option('--per-rack <number>', 'hosts in each new rack; by default as many as in the rack of --like', parseCount)
    .option('--max <number>', 'the most hosts to try', parseCount, DEFAULT_MAX_HOSTS)
    .option('--from <file>', 'a scenario, such as an export, in place of the running cell')
    .addOption(optionFor('plugin'));
  addDefinitionOptions(command).clientAction(async (berth, paths: string[], options: PlanOptions) => {
    const demand = { paths, boots: bootsOf(options), topology: topologyOf(options) };
    await (await import('../fleet/plan-hosts.ts')).plan(berth, demand, options);
  });
}

function parseLoss(text: string): PlanOptions['survive'] {
  const [level = '', count = '1'] = text.split(/=(.*)/);
  if (parseCount(count) > MAX_SPARE_DOMAINS)
    throw new InvalidArgumentError(`The count is at most ${MAX_SPARE_DOMAINS}.`);
  return { level: parseName(level), count: parseCount(count) };
}

/** It isn't preemptible, so that it counts for survival in every cell. A large count takes several boots. */
function bootsOf(options: PlanOptions): object[] {
  const { count = 1, gpus } = options;
  if (options.count === undefined && !gpus && Object.keys(resourcesOf(options)).length === 0) return [];
  const definition = definitionFromFlags(options, WORKLOAD);
  return Array.from({ length: Math.ceil(count / LIMITS.count) }, (_, index) => ({
    type: 'boot',
    workload: index === 0 ? WORKLOAD : `${WORKLOAD}-${index + 1}`,
    ...definition,
    count: Math.min(LIMITS.count, count - index * LIMITS.count),
    preemptible: false,
  }));
}
