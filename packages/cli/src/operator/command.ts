import { quote } from '@berth/api';
import { EXIT } from '@berth/base/program';
import { optionFor, Settings, settingLabel } from '@berth/base/settings';
import { type Berth, BerthError, connect, Rejected } from '@berth/client/library';
import type { Command } from 'commander';
import { subcommandNamed, withExamples } from '../output/help.ts';
import { clearProgress, printError } from '../output/terminal.ts';

/** Few enough retries that an unreachable gateway is reported within a second. */
const RETRIES = 2;

export const NOT_FOUND_ADVICE = {
  'unknown-workload': '"berth workloads" lists the workloads.',
  'unknown-instance': '"berth workloads NAME" lists its instances.',
  'unknown-provider': '"berth providers" lists the providers.',
  'unknown-aggregate': '"berth aggregate" lists the aggregates.',
};

export interface JsonOption {
  readonly json?: boolean;
}

/** The command line is invalid. Nothing has been sent. */
export class BadInput extends Error {}

/** Adds a command that works on a running cell through its gateway. */
export function operatorCommand(parent: Command, name: string, summary: string, examples: string[]): Command {
  return withExamples(parent.command(name).description(summary), examples);
}

/** Adds the `show` subcommand, which runs when no other subcommand is named. */
export function defaultCommand(parent: Command, summary: string, examples: string[]): Command {
  const command = parent.command('show', { isDefault: true }).alias('list');
  parent.hook('preSubcommand', () => rejectUnknownSubcommand(parent, command.registeredArguments.length));
  return withExamples(command.description(`${summary}; the default`), examples);
}

/** Commander passes a misspelt subcommand to the default one, which would only complain of too many arguments. */
function rejectUnknownSubcommand(parent: Command, maxArguments: number): void {
  const { args: words, commands } = parent;
  const leading = words.slice(0, maxArguments + 1).filter((word) => !word.startsWith('-'));
  const [first = ''] = words;
  if (leading.length <= maxArguments || subcommandNamed(parent, first)) return;
  const known = commands.map((each) => each.name()).join(', ');
  parent.error(`error: unknown command ${quote(first)}. "berth ${parent.name()}" has ${known}.`);
}

/** Call this after adding a command's own options, so that the common ones come last in its help. */
export function addCommonOptions(command: Command): void {
  if (command.commands.length > 0) command.commands.forEach(addCommonOptions);
  else
    command
      .optionsGroup('Output and connection:')
      .option('--json', 'print JSON, one document to a line')
      .addOption(optionFor('url', 'the gateway'))
      .addOption(optionFor('token'))
      .helpOption('-h, --help', 'show this');
}

/** Returns the options without the common ones that every operator command has. */
export function ownOptions<Options extends JsonOption>(options: Options): Omit<Options, 'json'> {
  const { json: _json, url: _url, token: _token, ...own } = options as Options & { url: string; token: string };
  return own as Omit<Options, 'json'>;
}

/** Wraps a command's action: connects to the gateway, passes the client first, and turns errors into an exit status. */
export function withClient<Args extends unknown[]>(
  work: (berth: Berth, ...args: Args) => Promise<void>,
): (this: Command, ...args: Args) => Promise<void> {
  return async function (...args) {
    const settings = new Settings(this);
    const berth = await connect({ url: settings.get('url'), token: settings.get('token'), retries: RETRIES });
    try {
      await work(berth, ...args);
    } catch (error) {
      if (!(error instanceof BerthError || error instanceof BadInput)) throw error;
      const { status, advice } = classifyError(error);
      printError(error.message);
      if (advice) printError(advice);
      process.exitCode = status;
    } finally {
      clearProgress();
      await berth.close();
    }
  };
}

function classifyError(error: BerthError | BadInput): { status: number; advice?: string } {
  if (!(error instanceof BerthError) || (error.code === 'invalid' && !(error instanceof Rejected)))
    return { status: EXIT.badInput };
  if (!(error instanceof Rejected)) {
    const advice = `Start a cell with "berth up", or name another gateway in ${settingLabel('url')}.`;
    return { status: EXIT.failed, advice: 'unsent' in error && error.unsent ? advice : undefined };
  }
  if (error.status === 401 || error.status === 403)
    return { status: EXIT.failed, advice: `Give a token that allows it in ${settingLabel('token')}.` };
  if (error.status !== 404) return { status: EXIT.badInput };
  if (error.code.startsWith('unknown-'))
    return { status: EXIT.refused, advice: NOT_FOUND_ADVICE[error.code as keyof typeof NOT_FOUND_ADVICE] };
  return {
    status: EXIT.failed,
    advice: `Check ${settingLabel('url')}: it is a gateway's address, without /v1.`,
  };
}
