// The commands that keep a fleet in files: apply, diff and export.
import { formatCount } from '@berth/api';
import { escapeUnprintable, stdoutClosed } from '@berth/base/program';
import { Settings } from '@berth/base/settings';
import type { Berth } from '@berth/client/library';
import { type Command, Option } from 'commander';
import type { ApplyOptions } from '../fleet/apply.ts';
import { withExamples } from '../output/help.ts';
import { print, showProgress } from '../output/terminal.ts';
import { wholeLines } from '../output/whole-lines.ts';
import { parseName } from './arguments.ts';
import { addCommand, type OperatorCommand } from './command.ts';

const FILES_HELP = `
The files hold provider.inventory, provider.capabilities, provider.set, aggregate.set,
tenant.set and policy.set, in any order, such as:
  - {type: provider.inventory, provider: h1, inventory: {VCPU: 64, MEMORY_MB: 256G}, topology: {rack: a1}}
  - {type: aggregate.set, aggregate: general, providers: [h1]}
  - {type: tenant.set, tenant: ml, quota: {MEMORY_MB: 128G}}
  - {type: policy.set, policy: {strategy: pack}}
A CSV has a row for each host, such as:
  name,zone,rack,cpus,memory,disk,gpus,capabilities,aggregates
  h1,a,a1,64,256G,2T,4,storage:ssd,general`;

const load = (): Promise<typeof import('../fleet/apply.ts')> => import('../fleet/apply.ts');

export function addApply(program: Command): void {
  const examples = ['apply fleet/', 'apply hosts.csv tenants.yaml --prune', 'apply ml/ --owner ml --prune'];
  withFiles(addCommand(program, 'apply', 'make providers, aggregates, tenants and policy match files', examples))
    .option('--force', 'go ahead although it does the harm that "berth diff" shows')
    .option('--dry-run', 'the same as "berth diff"')
    .clientAction(async (berth, paths: string[], options: ApplyOptions & { dryRun?: boolean }) =>
      (await load())[options.dryRun ? 'diff' : 'apply'](berth, paths, options),
    );
}

export function addDiff(program: Command): void {
  const examples = ['diff fleet/', 'diff hosts.csv --prune --json'];
  withFiles(addCommand(program, 'diff', 'show what "berth apply" would change, overfill or break', examples))
    .addHelpText(
      'after',
      '\nIt exits with 0 for no changes, 4 for changes, 3 for changes that do harm, and 2 for errors.',
    )
    .clientAction(async (berth, paths: string[], options: ApplyOptions) => (await load()).diff(berth, paths, options));
}

function withFiles(command: OperatorCommand): OperatorCommand {
  return command
    .argument('<file...>', 'YAML, JSON, JSON Lines or CSV, or a folder of them; - is standard input')
    .option('--prune', "also remove what this owner's applies made and the files no longer list, unless it is in use")
    .option('--owner <name>', 'whose files they are, if several teams apply to one cell', parseName, 'default')
    .option('--adopt', 'take over what the files list from another owner, or from whoever made it by hand')
    .addHelpText('after', FILES_HELP);
}

export function addExport(program: Command): void {
  const formats = 'scenario has everything, in JSON Lines; yaml has all but the workloads; csv has the hosts';
  const command = addCommand(
    program,
    'export',
    'print the cell as a scenario for "berth simulate", or as files for "berth apply"',
    [
      'export > cell.jsonl',
      'export | berth simulate - --fail rack=a1 --summary',
      'export --format yaml > fleet.yaml',
      'export --format csv > hosts.csv',
    ],
  )
    .addOption(new Option('--format <format>', formats).choices(['scenario', 'yaml', 'csv']).default('scenario'))
    .clientAction(async (berth, { format }: { format: 'scenario' | 'yaml' | 'csv' }) =>
      format === 'scenario' ? exportScenario(berth) : (await load()).exportFleet(berth, format),
    );
  const example = 'export placement http://berth:8778 https://cloud.example/placement > generations.sql';
  withExamples(command.command('placement'), [example])
    .description("copy Berth's Placement API into an empty OpenStack Placement, and print SQL for its generations")
    .argument('<from>', "Berth's Placement API, which is read with BERTH_TOKEN if that is set")
    .argument('<to>', "the Placement service's endpoint, with the token in OS_AUTH_TOKEN or OS_TOKEN")
    .action(async (from, to) =>
      (await import('../commands/placement.ts')).exportToPlacement(from, to, new Settings(command).get('token')),
    );
}

async function exportScenario(berth: Berth): Promise<void> {
  let count = 0;
  for await (const lines of wholeLines(berth.export())) {
    if (stdoutClosed.aborted) return;
    print(lines.map(escapeUnprintable).join('\n'));
    count += lines.length;
    showProgress(`exported ${formatCount(count, 'message')}`);
  }
}
