import { addDriverOptions, agentCommand, driverOption } from '@berth/agent/settings';
import { exitAfterUsage } from '@berth/base/program';
import {
  CLIENT_SETTINGS,
  CLUSTER_SETTINGS,
  commandWithSettings,
  KAFKA_SETTINGS,
  LISTEN_SETTINGS,
  PLACEMENT_API_SETTINGS,
  type SettingName,
  Settings,
} from '@berth/base/settings';
import { reporterCommand } from '@berth/compute-reporter/settings';
import { gatewayCommand } from '@berth/gateway/settings';
import { placementStateCommand } from '@berth/placement-state/settings';
import { schedulerCommand } from '@berth/scheduler/settings';
import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { pairOf, parseName, repeated } from './operator/arguments.ts';
import { addOperatorCommands } from './operator/index.ts';
import { addHelp, withExamples } from './output/help.ts';

const CLUSTER_FLAGS = '--kafka-brokers kafka:9092 --redis-url redis://redis:6379';

const FIRST_STEPS = [
  'up',
  'providers add h1 h2 --cpus 8 --memory 32G',
  'boot web --cpus 2 --memory 4G --count 3',
  'drain h1 --confirm',
  'help providers add',
];

const EXIT_STATUSES = `
A command on a cell exits with 0 when done, 1 on a failure, 2 on bad input,
3 when refused or not found, and 4 when waiting or unfinished.`;

export function createProgram(): Command {
  const program = new Command('berth').description(manifest.description).version(manifest.version);
  program.configureHelp({ subcommandTerm: (command) => command.name() });
  program.showHelpAfterError('"berth help" lists the commands.');
  program.exitOverride(exitAfterUsage);
  withExamples(program, FIRST_STEPS).addHelpText('after', EXIT_STATUSES);
  addUp(program.commandsGroup('Running a cell:'));
  addServices(program);
  addOperatorCommands(program);
  addFileCommands(program.commandsGroup('Files and upkeep:'));
  addLedgerCommands(program);
  addImport(program);
  addHelp(program);
  return program;
}

function addUp(program: Command): void {
  const settings: SettingName[] = [
    ...CLUSTER_SETTINGS,
    ...LISTEN_SETTINGS,
    ...PLACEMENT_API_SETTINGS,
    'logLevel',
    'dataDir',
    'historyDays',
    'machineId',
    'token',
    'caFile',
    'plugin',
  ];
  const command = mount(program, commandWithSettings('up', settings), ['', '--demo', '--agent process', CLUSTER_FLAGS])
    .description('run all services in one process: embedded, or on Kafka and Redis when they are set')
    .option('--demo', 'run in memory with a sample fleet, and keep a little traffic flowing')
    .option('--report-this-machine', 'also offer this machine as a host')
    .addOption(driverOption('--agent <driver>', 'also offer this machine, and run its instances').conflicts('demo'));
  addDriverOptions(command).action(async (options) => {
    if (options.demo) await (await import('./commands/demo.ts')).demo(new Settings(command));
    else await (await import('./commands/up.ts')).up(options, new Settings(command));
  });
}

/** Each service defines its own flags and its own `main`. */
function addServices(program: Command): void {
  const reporterExamples = ['--name h1 --settings host.yaml', '--providers nodes.yaml'];
  const agentExamples = [
    '--driver process --user jobs',
    '--driver libvirt --images /srv/images --settings host.yaml',
    '--driver hooks --hooks /etc/berth/hooks --providers nodes.yaml',
  ];
  const services = [
    [placementStateCommand(), [CLUSTER_FLAGS], () => import('@berth/placement-state/main')],
    [schedulerCommand(), [CLUSTER_FLAGS], () => import('@berth/scheduler/main')],
    [gatewayCommand(), [CLUSTER_FLAGS], () => import('@berth/gateway/main')],
    [agentCommand(), agentExamples, () => import('@berth/agent/main')],
    [reporterCommand(), reporterExamples, () => import('@berth/compute-reporter/main')],
  ] as const;
  for (const [command, examples, load] of services)
    mount(program, command, examples).action(async (flags) => (await load()).main(new Settings(command), flags));
}

function addFileCommands(program: Command): void {
  const files = ['<file...>', 'a YAML or JSON list, or JSON Lines; - is standard input'] as const;
  const settings: SettingName[] = [...CLIENT_SETTINGS, 'logLevel'];
  mount(program, commandWithSettings('send', settings), ['examples/fleet.yaml examples/boot.yaml'])
    .description('publish messages and print their results')
    .argument(...files)
    .option('--json', 'print each result as a line of JSON')
    .option('--strict', 'fail if a message is refused, and not only if one is invalid')
    .action(async (paths, options, command) =>
      (await import('./commands/send.ts')).send(paths, options, new Settings(command)),
    );
  mount(program, commandWithSettings('simulate', ['plugin']), [
    'examples/preemption.yaml',
    'cell.jsonl --fail rack=a1 --summary    # after berth export > cell.jsonl',
    'cell.jsonl --fail-each rack --summary',
    'cell.jsonl change.yaml --summary',
  ])
    .description('run a scenario through the real services, on a virtual clock')
    .argument(...files)
    .option('--json', 'print each result as a line of JSON, and then the final state')
    .option('--summary', 'print only the summary of admissions, use and refusals')
    .option(
      '--fail <level=name>',
      'at the end, let this host, rack or zone fail; a rack may be a path, as in rack=a/r1',
      repeated(pairOf(parseName)),
    )
    .option(
      '--fail-each <level>',
      'then let every host, rack or zone fail in turn; exit with 1 if one strands work',
      parseName,
    )
    .action(async (paths, options) => (await import('./commands/simulate.ts')).simulate(paths, options));
}

function addLedgerCommands(program: Command): void {
  const load = (): Promise<typeof import('./commands/ledger.ts')> => import('./commands/ledger.ts');
  mount(program, commandWithSettings('audit', [...CLUSTER_SETTINGS, 'dataDir', 'logLevel']), ['', CLUSTER_FLAGS])
    .description('recount the ledger and compare the view; exit with 1 on any violation')
    .option('--json', 'print the report as a line of JSON')
    .action(async (options, command) => (await load()).auditCell(options, new Settings(command)));
  const settings: SettingName[] = [...KAFKA_SETTINGS, 'cell', 'dataDir', 'logLevel'];
  mount(program, commandWithSettings('backup', settings), ['cell.jsonl'])
    .description("write a cell's state to a file: from Kafka when brokers are set, or else from the data folder")
    .argument('<file>')
    .option('--json', 'print what was saved as a line of JSON')
    .action(async (path, options, command) => (await load()).backup(path, options, new Settings(command)));
  mount(program, commandWithSettings('restore', settings), ['cell.jsonl --kafka-brokers kafka:9092'])
    .description('write a backup into a cell that has no state yet')
    .argument('<file>')
    .option('--json', 'print what was restored as a line of JSON')
    .action(async (path, options, command) => (await load()).restore(path, options, new Settings(command)));
}

function addImport(program: Command): void {
  const examples = ['', ' --take-over'].map(
    (flag) => `import placement https://cloud.example/placement${flag} > fleet.jsonl`,
  );
  const parent = withExamples(program.command('import'), examples).description(
    'print the messages that recreate a fleet from another system',
  );
  withExamples(parent.command('placement'), examples)
    .description('read OpenStack Placement, with the token in OS_AUTH_TOKEN or OS_TOKEN')
    .argument('<url>', "the Placement service's endpoint")
    .option('--take-over', "for a site that leaves Nova: make them Berth's own providers and movable workloads")
    .action(async (url, options) => (await import('./commands/placement.ts')).importFromPlacement(url, options));
}

/** Adds a subcommand, and returns it. Each example is the text after the subcommand's name. */
function mount(program: Command, command: Command, examples: readonly string[]): Command {
  program.addCommand(command.copyInheritedSettings(program));
  const commandLines = examples.map((example) => `${command.name()} ${example}`.trim());
  return withExamples(command, commandLines);
}
