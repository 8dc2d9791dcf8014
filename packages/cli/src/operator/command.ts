import { type Berth, BerthError, connect, Rejected } from '@berth/client/library';
import { quote } from '@berth/contracts';
import type { Command } from 'commander';
import { EXIT } from '../failure.ts';
import { subcommandNamed, withExamples } from '../help.ts';
import { labelOf, optionFor, Settings } from '../settings.ts';
import { clearProgress, printError } from '../terminal.ts';

/** A gateway that isn't there is reported within a second. */
const RETRIES = 2;

export const WHERE_TO_LOOK = {
  'unknown-workload': '"berth workloads" lists the workloads.',
  'unknown-instance': '"berth workloads NAME" lists its instances.',
  'unknown-provider': '"berth providers" lists the providers.',
  'unknown-aggregate': '"berth aggregate" lists the aggregates.',
};

export interface JsonOption {
  readonly json?: boolean;
}

/** What the user asked for can't be done as it was given. Nothing has been sent. */
export class BadInput extends Error {}

/** A command that works on a cell through its gateway. */
export function cellCommand(parent: Command, name: string, summary: string, examples: string[]): Command {
  return withExamples(parent.command(name).description(summary), examples);
}

/** What a command with others under it does when none of them is named. */
export function defaultCommand(family: Command, summary: string, examples: string[]): Command {
  const command = family.command('show', { isDefault: true }).alias('list');
  family.hook('preSubcommand', () => refuseStrayWord(family, command.registeredArguments.length));
  return withExamples(command.description(`${summary}; the default`), examples);
}

/** Commander hands a misspelt command to the default one, which would complain of too many arguments instead. */
function refuseStrayWord(family: Command, mostArguments: number): void {
  const { args: words, commands } = family;
  const leading = words.slice(0, mostArguments + 1).filter((word) => !word.startsWith('-'));
  const [first = ''] = words;
  if (leading.length <= mostArguments || subcommandNamed(family, first)) return;
  const known = commands.map((each) => each.name()).join(', ');
  family.error(`error: unknown command ${quote(first)}. "berth ${family.name()}" has ${known}.`);
}

/** Added after a command's own options, so that they come last in its help. */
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

/** Without those that every command on a cell has. */
export function ownOptions<Options extends JsonOption>(options: Options): Omit<Options, 'json'> {
  const {
    json: _json,
    url: _url,
    token: _token,
    ...own
  } = options as Options & { url: string; token: string };
  return own as Omit<Options, 'json'>;
}

/** Makes a command's action of work that takes the client, and then the arguments and options. */
export function onCell<Given extends unknown[]>(
  work: (berth: Berth, ...given: Given) => Promise<void>,
): (this: Command, ...given: Given) => Promise<void> {
  return async function (...given) {
    const settings = new Settings(this);
    const berth = await connect({ url: settings.get('url'), token: settings.get('token'), retries: RETRIES });
    try {
      await work(berth, ...given);
    } catch (error) {
      if (!(error instanceof BerthError || error instanceof BadInput)) throw error;
      const { status, next } = verdictOn(error);
      printError(error.message);
      if (next) printError(next);
      process.exitCode = status;
    } finally {
      clearProgress();
      await berth.close();
    }
  };
}

function verdictOn(error: BerthError | BadInput): { status: number; next?: string } {
  if (!(error instanceof BerthError) || (error.code === 'invalid' && !(error instanceof Rejected)))
    return { status: EXIT.badInput };
  if (!(error instanceof Rejected)) {
    const next = `Start a cell with "berth up", or name another gateway in ${labelOf('url')}.`;
    return { status: EXIT.failed, next: 'unsent' in error && error.unsent ? next : undefined };
  }
  if (error.status === 401 || error.status === 403)
    return { status: EXIT.failed, next: `Give a token that allows it in ${labelOf('token')}.` };
  if (error.status !== 404) return { status: EXIT.badInput };
  if (error.code.startsWith('unknown-'))
    return { status: EXIT.refused, next: WHERE_TO_LOOK[error.code as keyof typeof WHERE_TO_LOOK] };
  return { status: EXIT.failed, next: `Check ${labelOf('url')}: it is a gateway's address, without /v1.` };
}
