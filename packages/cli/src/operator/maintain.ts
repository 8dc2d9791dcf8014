import { formatCount, formatList, isHeldStep, type ProviderDocument } from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import { type Command, InvalidArgumentError, Option } from 'commander';
import pMap from 'p-map';
import { statusLine } from '../output/result-lines.ts';
import { failWith, show } from '../output/terminal.ts';
import { parseAmount, parseSeconds } from './arguments.ts';
import { addCommand, BadInput } from './command.ts';
import { confirmOption } from './confirm.ts';
import { HostCommand } from './host-command.ts';
import { MaintenanceRun, type RunOptions, showStep } from './maintenance-run.ts';
import { advise } from './output.ts';
import { selectHosts } from './selection.ts';
import { addStatusOptions, type StatusOptions } from './statuses.ts';

const DEFAULT_TIMEOUT_SECONDS = 900;
const DETAILS = `
The command gets the host in the variable BERTH_PROVIDER, and in place of {host} or of an argument {}.
A command that is one quoted string runs in sh. Run the same line again to go on after
a failure or Ctrl-C. Hosts that someone else has disabled, drained or fenced are skipped.`;

interface MaintainOptions extends StatusOptions, Omit<RunOptions, 'timeout'> {
  readonly timeout?: number;
  readonly command?: string;
  readonly resume?: boolean;
}

export function addMaintain(program: Command): void {
  const command = addCommand(
    program,
    'maintain',
    'drain hosts in turn, run a command for each, and enable them again',
    [
      'maintain --zone a --rack r1 --at-a-time 2 -- ssh {host} sudo apt-get -y upgrade',
      `maintain --aggregate gpu --reason "new driver" -- './upgrade.sh "$BERTH_PROVIDER" && sleep 30'`,
      'maintain h1 h2 --confirm -- echo {host}',
    ],
  );
  command.usage('[options] [provider...] -- <command...>').addHelpText('after', DETAILS);
  addStatusOptions(command, 'hosts')
    .option('--at-a-time <number>', 'how many hosts may be out of service at once', parseAtATime, 1)
    .option('--command <script>', 'a script for sh, instead of the words after --')
    .option('--timeout <time>', 'how long a host may take to be well after its command; 15m by default', parseSeconds)
    .option(
      '--settle <time>',
      'for how long after its command a host may still be shutting down; up to 30s by default',
      parseSeconds,
    )
    .option('--deadline <time>', "evict what is left on a host after this long, even if it can't move", parseSeconds)
    .addOption(confirmOption())
    .option('--resume', 'go on with an unfinished run, although its command was another')
    .addOption(
      new Option('--restart', 'do all the hosts, also those that an unfinished run has done').conflicts('resume'),
    )
    .clientAction((berth, operands: string[], options: MaintainOptions) => {
      // Commander joins the words before and after --.
      const words = process.argv.includes('--') ? process.argv.slice(process.argv.indexOf('--') + 1) : [];
      if (options.command !== undefined && words.length > 0)
        throw new BadInput('Give either --command, or words after --.');
      const given = options.command ? ['sh', '-c', options.command] : words;
      const hostCommand = options.dryRun && given.length === 0 ? undefined : new HostCommand(given);
      return maintain(berth, operands.slice(0, operands.length - words.length), hostCommand, options);
    });
}

function parseAtATime(text: string): number {
  if (/^\d+$/.test(text) && Number(text) > 0) return parseAmount(text);
  throw new InvalidArgumentError('It must be a whole number from 1.');
}

async function maintain(
  berth: Berth,
  names: readonly string[],
  command: HostCommand | undefined,
  options: MaintainOptions,
): Promise<void> {
  // The instances of the first hosts move twice, so empty hosts go first.
  const selected = (await selectHosts(berth, names, options))?.sort(
    (a, b) => Math.sign(a.instances) - Math.sign(b.instances),
  );
  const hosts = selected ?? (await hostsNamed(berth, names));
  for (const { provider } of hosts) command?.wordsFor(provider);
  if (command && !options.resume && !options.restart) requireSameRun(hosts, command);
  const { held, done, pending, skipped } = sortByProgress(hosts, options);
  for (const { provider, status, reason } of skipped)
    showStep(provider, 'skipped', `it is ${status}${reason ? ` (${reason})` : ''}, and stays so`, options);
  if (held.length + done.length > 0 && !options.restart)
    advise(
      `Going on with an unfinished run, which has done ${done.length} of these hosts. --restart does all again.`,
      options,
    );
  if (skipped.length === hosts.length)
    return failWith(EXIT.refused, 'None of these hosts is enabled, so nothing was done.');
  if (!command || options.dryRun) {
    const { showMaintenanceDryRun } = await import('./dry-run.ts');
    return showMaintenanceDryRun(berth, namesOf([...held, ...pending]), options.deadline, options);
  }
  const run = new MaintenanceRun(berth, command, { timeout: DEFAULT_TIMEOUT_SECONDS, ...options });
  const outcome = await run.carryOut({
    held,
    pending: namesOf(pending),
    done: namesOf(done),
    skipped: namesOf(skipped),
  });
  const skips = outcome.skipped.length > 0 ? `; skipped ${formatList(outcome.skipped)}` : '';
  const text = `${outcome.done.length} of ${formatCount(hosts.length, 'host')} done${skips}`;
  show(outcome, options, ({ status }) => [statusLine(status, text)]);
  if (outcome.status === 'finished') return;
  const failures = outcome.failed.length > 0 ? `It failed on ${formatList(outcome.failed)}. ` : '';
  failWith(failures ? EXIT.failed : EXIT.unfinished, `${failures}Run the same command again to go on.`);
}

function hostsNamed(berth: Berth, names: readonly string[]): Promise<ProviderDocument[]> {
  const read = async (name: string): Promise<ProviderDocument> => {
    const document = await berth.provider(name);
    if ('root' in document || document.shared) throw new BadInput(`${name} is not a host. "berth drain" empties it.`);
    return document;
  };
  return pMap(new Set(names), read, { concurrency: 8 });
}

/** A corrected command should go on, and another job should start over. Only the operator knows which this is. */
function requireSameRun(hosts: readonly ProviderDocument[], { digest }: HostCommand): void {
  const others = hosts.filter(
    ({ maintenance }) => maintenance && maintenance.step !== 'pending' && maintenance.run !== digest,
  );
  if (others.length === 0) return;
  throw new BadInput(
    `An unfinished run with another command has reached ${formatList(namesOf(others))}. ` +
      'Add --resume to go on where it was, or --restart to do all the hosts.',
  );
}

function sortByProgress(
  hosts: readonly ProviderDocument[],
  { restart }: MaintainOptions,
): Record<'held' | 'done' | 'pending' | 'skipped', ProviderDocument[]> {
  const sorted: ReturnType<typeof sortByProgress> = { held: [], done: [], pending: [], skipped: [] };
  for (const host of hosts) {
    const { maintenance, status } = host;
    if (isHeldStep(maintenance?.step)) sorted.held.push(host);
    else if (maintenance?.step === 'done' && !restart) sorted.done.push(host);
    else sorted[status === 'enabled' ? 'pending' : 'skipped'].push(host);
  }
  return sorted;
}

function namesOf(hosts: readonly ProviderDocument[]): string[] {
  return hosts.map(({ provider }) => provider);
}
