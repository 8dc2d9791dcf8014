import { definitionOf } from '@berth/api';
import type { Command } from 'commander';
import type { JsonOption } from '../output/terminal.ts';
import { listOf, parseAmount, parseInteger, parseName, parseSeconds, parseSpec, tenantOption } from './arguments.ts';
import { addCommand, BadInput, type OperatorCommand, withTenantAdvice } from './command.ts';
import { type ConfirmOption, confirmOption, showMoves } from './confirm.ts';
import {
  addDefinitionOptions,
  addResourceOptions,
  type DefinitionOptions,
  definitionFromFlags,
  resourcesOf,
} from './definition-flags.ts';
import {
  addDriverOptions,
  adviceOnDriver,
  type DriverOptions,
  readUserData,
  requireCommandAfterDashes,
  withDriver,
} from './driver-flags.ts';
import { advise, showResult } from './output.ts';

export interface RequestOptions extends JsonOption {
  readonly id?: string;
  readonly dryRun?: boolean;
  readonly tenant?: string;
}

interface WorkloadOptions extends RequestOptions, DefinitionOptions {
  readonly preemptible?: boolean;
  readonly movable?: boolean;
  readonly maxMoving?: number | false;
}

type BootOptions = WorkloadOptions & DriverOptions & { wait?: true | number; maxMoving?: number };
type MoveOptions = RequestOptions & ConfirmOption;

const MAX_MOVING_HELP = 'the most instances that a drain, a rebalance or shedding moves at once';

export function addBoot(program: Command): void {
  const command = addCommand(program, 'boot', 'place a new workload', [
    'boot web --cpus 2 --memory 4G --count 3 --apart rack',
    'boot cache --cpus 4 --count 6 --apart host --together zone --apart rack,soft',
    'boot db --cpus 8 --memory 64G --require storage:ssd --priority 10',
    'boot train --cpus 8 --gpus 2 --wait 10m',
    'boot ranks --gpus 8 --count 4 --gang --tenant ml --start-at 22:00 --duration 8h',
    'boot nap -- sleep 60',
    'boot job --cpus 4 --memory 8G --wait -- python3 train.py --epochs 10',
    'boot vm --cpus 2 --memory 4G --disk 20G --image debian-13 --cloud-init user-data.yaml',
  ]).argument('<workload>', 'its name, which is unique within its tenant', parseName);
  command.usage('<workload> [options] [-- command...]');
  addRequestOptions(addDefinitionOptions(addDriverOptions(command)))
    .option('--wait [time]', 'if there is no room, stay in the queue: for that long, or until released', parseSeconds)
    .option('--no-preemptible', 'never evict it for a higher priority')
    .option('--no-movable', 'never move it for a drain, a rebalance or its group')
    .option('--max-moving <number>', MAX_MOVING_HELP, parseAmount)
    .option('--spec <json>', 'handed to the agent, unread', parseSpec)
    .clientAction(async (berth, workload: string, words: string[], options: BootOptions) => {
      requireCommandAfterDashes(words, program);
      const { id, dryRun, wait, preemptible, movable, maxMoving } = options;
      const cloudInit = options.cloudInit === undefined ? undefined : await readUserData(options.cloudInit);
      const { driver, spec, ...shape } = withDriver({ ...options, cloudInit }, words);
      const definition = definitionOf({
        ...definitionFromFlags(shape, workload),
        spec,
        preemptible,
        movable,
        maxMoving,
      });
      const result = await berth.boot({ workload, ...definition, id, dryRun, wait });
      const noDriver = adviceOnDriver(driver, result.reason);
      showResult(result, options, {
        ...(noDriver && { 'no-match': noDriver }),
        'no-capacity': `${options.startAt ? 'Try another time' : 'Add --wait to stay in line for room'}. "berth capacity" shows what runs out.`,
        conflict: '"berth workloads NAME" shows what exists. "berth update" and "berth resize" change it.',
      });
    });
}

export function addRelease(program: Command): void {
  const examples = ['release web', 'release web --instance 1,2'];
  addRequestOptions(addCommand(program, 'release', 'end a workload, or some of its instances', examples))
    .argument('<workload>', 'placed, waiting or booked', parseName)
    .addOption(tenantOption())
    .option('--instance <number,...>', 'only these', listOf(parseAmount))
    .clientAction(async (berth, workload: string, options: RequestOptions & { instance?: number[] }) => {
      const { id, dryRun, tenant, instance: instances } = options;
      const result = await berth.release({ workload, tenant, instances, id, dryRun });
      showResult(result, options);
      if (result.status === 'released' && !result.repeat && !result.instances?.length)
        advise(
          withTenantAdvice('There was nothing to release. "berth workloads" lists what there is.', workload),
          options,
        );
    });
}

export function addResize(program: Command): void {
  const command = addCommand(program, 'resize', "change what each of a workload's instances has", [
    'resize web --memory 8G',
    'resize web --cpus 16 --dry-run',
  ]).argument('<workload>', 'the classes that you leave out stay as they are; 0 drops one', parseName);
  addRequestOptions(addResourceOptions(command).addOption(tenantOption())).addOption(confirmOption());
  command.clientAction(async (berth, workload: string, options: MoveOptions & DefinitionOptions) => {
    const { id, dryRun, tenant } = options;
    const changes = resourcesOf(options);
    if (Object.keys(changes).length === 0)
      throw new BadInput('Say what to change, with --cpus, --memory, --disk or --resource.');
    const resources = { ...(await berth.workload(workload, { tenant })).resources, ...changes };
    await showMoves(berth, await berth.resize({ workload, tenant, resources, id, dryRun }), options);
  });
}

export function addUpdate(program: Command): void {
  const command = addCommand(program, 'update', "change a workload's count, duration, priority or protection", [
    'update web --count 5',
    'update train --tenant ml --duration 12h',
    'update db --priority 100 --no-preemptible',
    'update db --max-moving 1',
  ])
    .argument('<workload>', 'its name', parseName)
    .addOption(tenantOption())
    .option('--count <number>', 'how many instances there are afterwards', parseAmount)
    .option('--duration <time>', 'its whole duration, from its start; from now if it had none', parseSeconds)
    .option('--priority <number>', 'a higher one may evict a lower', parseInteger)
    .option('--preemptible', 'let a higher priority evict it')
    .option('--no-preemptible', 'or not')
    .option('--movable', 'let a drain, a rebalance or its group move it')
    .option('--no-movable', 'or not')
    .option('--max-moving <number>', MAX_MOVING_HELP, parseAmount)
    .option('--no-max-moving', 'or any number');
  addRequestOptions(command).clientAction(async (berth, workload: string, options: WorkloadOptions) => {
    const { id, dryRun, tenant, count, duration, priority, preemptible, movable } = options;
    const maxMoving = options.maxMoving === false ? null : options.maxMoving;
    const changes = { count, durationSeconds: duration, priority, preemptible, movable, maxMoving };
    if (Object.values(changes).every((value) => value === undefined))
      throw new BadInput(
        'Say what to change, with --count, --duration, --priority, --max-moving, --[no-]preemptible or --[no-]movable.',
      );
    showResult(await berth.update({ workload, tenant, ...changes, id, dryRun }), options);
  });
}

export function addMove(program: Command): void {
  const examples = ['move db', 'move web --instance 0 --to h2 --confirm'];
  const command = addCommand(program, 'move', "move a workload's instances to other hosts", examples)
    .argument('<workload>', 'its name', parseName)
    .addOption(tenantOption())
    .option('--instance <number>', 'only this one', parseAmount)
    .option('--to <host>', 'the best host by default', parseName)
    .addOption(confirmOption());
  addRequestOptions(command);
  command.clientAction(async (berth, workload: string, options: MoveOptions & { instance?: number; to?: string }) => {
    const { id, dryRun, tenant, instance, to } = options;
    const result = await berth.move({ workload, tenant, instance, to, id, dryRun });
    const whyNot = '"berth explain WORKLOAD --host HOST" says what stands against a host.';
    await showMoves(berth, result, options, { 'no-match': whyNot, 'no-capacity': whyNot });
  });
}

export function addRequestOptions(command: OperatorCommand): OperatorCommand {
  return command
    .option('--dry-run', 'show the answer, and change nothing')
    .option('--id <id>', 'a request that is repeated under one id takes effect once', parseName);
}
