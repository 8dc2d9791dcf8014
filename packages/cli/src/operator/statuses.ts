import { formatList, type ProviderStatus } from '@berth/api';
import { optionFor } from '@berth/base/settings';
import type { Berth } from '@berth/client/library';
import { type Command, Option } from 'commander';
import { type JsonOption, printError } from '../output/terminal.ts';
import { parseName, parseSeconds } from './arguments.ts';
import { addCommand, BadInput, type OperatorCommand } from './command.ts';
import { addSelection, type SelectionOptions, selectHosts } from './selection.ts';
import { setProviders, showResultForEach } from './set-providers.ts';

const STATUS_COMMANDS: ReadonlyArray<[verb: string, ProviderStatus, summary: string]> = [
  ['enable', 'enabled', 'let providers take instances again; this ends a drain'],
  ['disable', 'disabled', 'keep new instances off providers; what is there stays'],
  ['fence', 'fenced', 'declare providers to be off, and place their instances elsewhere'],
];

export interface StatusOptions extends JsonOption, SelectionOptions {
  readonly reason?: string;
  readonly dryRun?: boolean;
  readonly plugin?: string[];
}

export function addStatusOptions(command: OperatorCommand, names: string): OperatorCommand {
  return addSelection(command, names)
    .option('--reason <text>', 'why, for the lists and the history', parseName)
    .option('--dry-run', 'change nothing, and say what would happen')
    .addOption(optionFor('plugin', "for --dry-run: the cell's plugins"));
}

export function deadlineOption(): Option {
  return new Option(
    '--deadline <time>',
    "evict what is left after this long, even if it can't move; none cancels that",
  ).argParser((text) => (text === 'none' ? false : parseSeconds(text)));
}

export function addStatusCommands(parent: Command): void {
  for (const [verb, status, summary] of STATUS_COMMANDS) {
    const examples = ['h1 h2', '--zone a --rack r1 --reason "power work" --dry-run'].map(
      (each) => `providers ${verb} ${each}`,
    );
    addStatusOptions(addCommand(parent, verb, summary, examples), 'hosts, devices or pools').clientAction(
      async (berth, names: string[], options: StatusOptions) => {
        const providers = await providersToSet(berth, names, status, options);
        const fields = { status, reason: options.reason };
        if (options.dryRun) await (await import('./dry-run.ts')).showDryRun(berth, providers, fields, options);
        else showResultForEach(await setProviders(berth, providers, fields), providers, options);
      },
    );
  }
}

/** A fenced host is known to be off, and a selection that disables or drains its neighbours doesn't change that. */
export async function providersToSet(
  berth: Berth,
  names: readonly string[],
  status: ProviderStatus,
  options: SelectionOptions,
): Promise<string[]> {
  const hosts = await selectHosts(berth, names, options);
  if (!hosts) return [...new Set(names)];
  const keepsFenced = status === 'disabled' || status === 'draining';
  const fenced = new Set(hosts.flatMap((host) => (keepsFenced && host.status === 'fenced' ? host.provider : [])));
  if (fenced.size === hosts.length) throw new BadInput('All of those hosts are fenced. Name them to change that.');
  if (fenced.size > 0) printError(`Fenced hosts stay fenced, so this leaves out ${formatList([...fenced])}.`);
  return hosts.map(({ provider }) => provider).filter((name) => !fenced.has(name));
}
