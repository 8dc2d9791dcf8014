import { quote } from '@berth/api';
import { gatewayAddressOf } from '@berth/base/gateway-address';
import { EXIT } from '@berth/base/program';
import { optionFor, Settings, settingLabel } from '@berth/base/settings';
import { type Berth, BerthError, connect, Rejected } from '@berth/client/library';
import { Command } from 'commander';
import { subcommandNamed, withExamples } from '../output/help.ts';
import { clearProgress, failWith, type JsonOption, printError } from '../output/terminal.ts';

/** Few enough retries that an unreachable gateway is reported within a second. */
const RETRIES = 2;

export const NOT_FOUND_ADVICE = {
  'unknown-workload': '"berth workloads" lists the workloads, and "berth history NAME" tells of one that is gone.',
  'unknown-instance': '"berth workloads NAME" lists its instances.',
  'unknown-provider': '"berth providers" lists the providers.',
  'unknown-aggregate': '"berth aggregate" lists the aggregates.',
  'unknown-tenant': '"berth tenants" lists the tenants, and "berth tenants set" makes one.',
};

export const AMBIGUOUS_NAME_ADVICE = 'Add --tenant. "berth workloads --search NAME" shows who has the name.';

/** The history writes a workload as TENANT/NAME, which no command reads. `sought` has the name that was not found. */
export function withTenantAdvice(advice: string, sought = ''): string {
  return sought.includes('/') ? `${advice} For TENANT/NAME, write NAME --tenant TENANT.` : advice;
}

/** The command line is invalid. Nothing has been sent. */
export class BadInput extends Error {}

/** A command that works on a running cell through its gateway. */
export class OperatorCommand extends Command {
  /**
   * Sets the action, which gets a connected client before its arguments. This also adds the options that all operator
   * commands share, so call it last to keep those at the end of the help.
   */
  clientAction<Args extends unknown[]>(action: (berth: Berth, ...args: Args) => Promise<void>): this {
    return this.optionsGroup('Output and connection:')
      .option('--json', 'print JSON, one document to a line')
      .addOption(optionFor('url', 'the gateway'))
      .addOption(optionFor('token'))
      .addOption(optionFor('caFile'))
      .helpOption('-h, --help', 'show this')
      .action((...args) => withClient(new Settings(this), (berth) => action(berth, ...(args as Args))));
  }
}

export function addCommand(
  parent: Command,
  name: string,
  summary: string,
  examples: string[],
  isDefault = false,
): OperatorCommand {
  const command = new OperatorCommand(name).copyInheritedSettings(parent).description(summary);
  parent.addCommand(withExamples(command, examples), { isDefault });
  return command;
}

/** Adds the `show` subcommand, which runs when no other subcommand is named. */
export function addDefaultCommand(parent: Command, summary: string, examples: string[]): OperatorCommand {
  const command = addCommand(parent, 'show', `${summary}; the default`, examples, true).alias('list');
  parent.hook('preSubcommand', () => rejectUnknownSubcommand(parent, command.registeredArguments.length));
  return command;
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

/** Returns the options without those that every operator command has. */
export function ownOptions<Options extends JsonOption>(
  options: Options & { url?: string; token?: string; caFile?: string },
) {
  const { json: _json, url: _url, token: _token, caFile: _caFile, ...own } = options;
  return own;
}

/** Connects to the gateway for the work, and turns expected errors into a message and an exit status. */
async function withClient(settings: Settings, work: (berth: Berth) => Promise<void>): Promise<void> {
  const berth = await connect({ ...gatewayAddressOf(settings), retries: RETRIES });
  try {
    await work(berth);
  } catch (error) {
    if (!(error instanceof BerthError || error instanceof BadInput)) throw error;
    const { status, advice } = classifyError(error);
    failWith(status, error.message);
    if (advice) printError(advice);
  } finally {
    clearProgress();
    await berth.close();
  }
}

function classifyError(error: BerthError | BadInput): { status: number; advice?: string } {
  if (!(error instanceof BerthError) || (error.code === 'invalid' && !(error instanceof Rejected)))
    return { status: EXIT.badInput };
  if (!(error instanceof Rejected)) {
    const advice = `Start a cell with "berth up", or name another gateway in ${settingLabel('url')}.`;
    // A gateway whose certificate was refused is running, and that error has its own advice.
    const isDown = 'unsent' in error && error.unsent && !error.message.includes('certificate');
    return { status: EXIT.failed, advice: isDown ? advice : undefined };
  }
  if (error.status === 401 || error.status === 403)
    return { status: EXIT.failed, advice: `Give a token that allows it in ${settingLabel('token')}.` };
  if (error.status === 409) return { status: EXIT.refused, advice: AMBIGUOUS_NAME_ADVICE };
  if (error.status !== 404) return { status: EXIT.badInput };
  if (error.code === 'unknown-workload')
    return { status: EXIT.refused, advice: withTenantAdvice(NOT_FOUND_ADVICE[error.code], error.message) };
  if (error.code.startsWith('unknown-'))
    return { status: EXIT.refused, advice: NOT_FOUND_ADVICE[error.code as keyof typeof NOT_FOUND_ADVICE] };
  return { status: EXIT.failed, advice: `Check ${settingLabel('url')}: it is a gateway's address, without /v1.` };
}
