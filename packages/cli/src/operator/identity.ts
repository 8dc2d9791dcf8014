// The commands about which machine a host is.
import { EXIT } from '@berth/base/program';
import { commandWithSettings, Settings } from '@berth/base/settings';
import { localMachineIdentity } from '@berth/client/library';
import type { Command } from 'commander';
import { withExamples } from '../output/help.ts';
import { failWith, type JsonOption, show } from '../output/terminal.ts';
import { parseName } from './arguments.ts';
import { addCommand } from './command.ts';
import { showResult } from './output.ts';

export function addProvidersRename(parent: Command): void {
  addCommand(parent, 'rename', 'give a host or a pool another name; all that it has stays', [
    'providers rename h1 web1',
  ])
    .argument('<provider>', 'its present name', parseName)
    .argument('<to>', 'its new name', parseName)
    .clientAction(async (berth, provider: string, to: string, options: JsonOption) => {
      const applied = `It is now ${to}. Its reporter and its agent, and their tokens, must use that name too.`;
      showResult(await berth.command({ type: 'provider.rename', provider, to }), options, { applied });
    });
}

export function addMachineId(program: Command): void {
  const command = commandWithSettings('machine-id', ['machineId']).copyInheritedSettings(program);
  program.addCommand(withExamples(command, ['machine-id']));
  command
    .description('print the id that a reporter sends for this machine')
    .option('--json', 'print it as a line of JSON')
    .action(async (options: JsonOption) => {
      const machineId = new Settings(command).get('machineId') ?? (await localMachineIdentity()).machineId;
      if (machineId !== undefined) show({ machineId }, options, () => [machineId]);
      else failWith(EXIT.refused, 'This system has nothing to derive an id from. Set BERTH_MACHINE_ID.');
    });
}
