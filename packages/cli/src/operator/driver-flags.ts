// What `berth boot` asks an agent to run: a command, or a virtual machine.
import { isObject, type Reason } from '@berth/api';
import type { Command } from 'commander';
import { parseName } from './arguments.ts';
import { BadInput, type OperatorCommand } from './command.ts';
import { type DefinitionOptions, resourcesOf, withoutUndefined } from './definition-flags.ts';

type Driver = 'process' | 'libvirt';

export interface DriverOptions extends DefinitionOptions {
  readonly spec?: unknown;
  readonly image?: string;
  readonly cloudInit?: string;
  readonly network?: string;
}

export function addDriverOptions(command: OperatorCommand): OperatorCommand {
  return command
    .argument('[command...]', 'after --: a program and its arguments, for "berth agent" to run')
    .optionsGroup('A virtual machine, in place of a command:')
    .option('--image <name>', 'the image that it starts from', parseName)
    .option('--cloud-init <file>', 'its user data')
    .option('--network <name>', 'the network that it joins', parseName);
}

/** Commander drops the `--`, so only the program's own arguments tell a command from stray words. */
export function requireCommandAfterDashes(words: readonly string[], program: Command): void {
  const { rawArgs } = program as Command & { rawArgs: readonly string[] };
  const hasDashes = rawArgs.at(-words.length - 1) === '--';
  if (words.length > 0 && !hasDashes)
    throw new BadInput('Too many arguments. To run a command, write it after --, as in "berth boot nap -- sleep 60".');
  if (words.length === 0 && hasDashes) throw new BadInput('Give a command after --.');
}

/** Returns the options with the spec, the capability and the default size that a command or a machine implies. */
export function withDriver(options: DriverOptions, command: readonly string[]): DriverOptions & { driver?: Driver } {
  const { spec = {}, image, cloudInit, network, gpus, require = [] } = options;
  const machine = withoutUndefined({ image, cloudInit, network });
  const [isProcess, isMachine] = [command.length > 0, Object.keys(machine).length > 0];
  if (!isProcess && !isMachine) return options;
  if (isProcess && isMachine)
    throw new BadInput('--image, --cloud-init and --network are for a virtual machine, which takes no command.');
  const [driver, fields] = isProcess ? (['process', { command }] as const) : (['libvirt', machine] as const);
  const names = Object.keys(fields);
  if (!isObject(spec)) throw new BadInput(`--spec must be a JSON object, so that "${names[0]}" can be added to it.`);
  const twice = names.find((name) => Object.hasOwn(spec, name));
  if (twice) throw new BadInput(`--spec already has "${twice}". Give it only once.`);
  const hasAmounts = gpus !== undefined || Object.keys(resourcesOf(options)).length > 0;
  return {
    ...options,
    driver,
    spec: { ...spec, ...fields },
    require: [...require, `driver:${driver}`],
    cpus: isProcess && !hasAmounts ? 1 : options.cpus,
  };
}

/** Undefined unless the reason says that no host has the driver. */
export function adviceOnDriver(driver: Driver | undefined, reason: Reason | undefined): string | undefined {
  const signs = [`the capability driver:${driver} is unknown`, 'no host has reported its inventory'];
  if (!driver || !signs.some((sign) => reason?.message.includes(sign))) return undefined;
  const embedded = driver === 'process' ? ', or start the cell with "berth up --agent process"' : '';
  return `No host has the ${driver} driver. Run "berth agent --driver ${driver}" on one${embedded}.`;
}

/** The guest is Linux, where a carriage return breaks a script. */
export async function readUserData(path: string): Promise<string> {
  const { readTextFile } = await import('@berth/base/files');
  const { text, file } = await readTextFile(path).catch(({ message }: Error) => {
    throw new BadInput(message);
  });
  if (!text.trim()) throw new BadInput(`${file} is empty; write #cloud-config to give no settings.`);
  return text.replace(/\r\n?/g, '\n');
}
