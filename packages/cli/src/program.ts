import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import type * as ClusterServices from './commands/cluster-services.ts';
import { EXIT } from './failure.ts';
import { addHelp, withExamples } from './help.ts';
import { pairOf, name as parseName, repeated } from './operator/arguments.ts';
import { addOperatorCommands } from './operator/index.ts';
import { optionFor, type SettingName, Settings } from './settings.ts';

const LONGEST_HEARTBEAT_SECONDS = 86_400;

const KAFKA: SettingName[] = [
  'kafkaBrokers',
  'kafkaTls',
  'kafkaCaFile',
  'kafkaCertFile',
  'kafkaKeyFile',
  'kafkaSasl',
  'kafkaUsername',
  'kafkaPassword',
  'kafkaReplicas',
];
const REDIS: SettingName[] = ['redisUrl', 'redisCaFile', 'redisCertFile', 'redisKeyFile'];
const LISTENER: SettingName[] = ['host', 'port', 'tokensFile'];
const SERVICE: SettingName[] = [...KAFKA, ...REDIS, 'cell', ...LISTENER, 'logLevel'];
const CLIENT: SettingName[] = [...KAFKA, 'cell', 'url', 'token', 'logLevel'];

const ON_SERVERS = '--kafka-brokers kafka:9092 --redis-url redis://redis:6379';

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
  program.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.badInput));
  withExamples(program, FIRST_STEPS).addHelpText('after', EXIT_STATUSES);
  addUp(program.commandsGroup('Running a cell:'));
  addClusterServices(program);
  addComputeReporter(program);
  addOperatorCommands(program);
  addFileCommands(program.commandsGroup('Files and upkeep:'));
  addAudit(program);
  addBackup(program);
  addImport(program);
  addHelp(program);
  return program;
}

function addUp(program: Command): void {
  add(program, 'up', [...SERVICE, 'dataDir', 'plugin'], ['', '--demo', ON_SERVERS])
    .description('run all services in one process: embedded, or on Kafka and Redis when they are set')
    .option('--demo', 'run in memory with a sample fleet, and keep a little traffic flowing')
    .option('--report-this-machine', 'also offer this machine as a host')
    .action(async (options, command) => {
      if (options.demo) await (await import('./commands/demo.ts')).demo(new Settings(command));
      else await (await import('./commands/up.ts')).up(options, new Settings(command));
    });
}

function addFileCommands(program: Command): void {
  const files = ['<file...>', 'a YAML or JSON list, or JSON Lines; - is standard input'] as const;
  add(program, 'send', CLIENT, ['examples/fleet.yaml examples/boot.yaml'])
    .description('publish messages and print their results')
    .argument(...files)
    .option('--json', 'print each result as a line of JSON')
    .action(async (paths, options, command) =>
      (await import('./commands/send.ts')).send(paths, options, new Settings(command)),
    );
  add(
    program,
    'simulate',
    ['plugin'],
    [
      'examples/preemption.yaml',
      'cell.jsonl --fail rack=a1 --summary    # after berth export > cell.jsonl',
      'cell.jsonl change.yaml --summary',
    ],
  )
    .description('run a scenario through the real services, on a virtual clock')
    .argument(...files)
    .option('--json', 'print each result as a line of JSON, and then the final state')
    .option('--summary', 'print only the summary of admissions, use and refusals')
    .option(
      '--fail <level=name>',
      'at the end, let this host, rack or zone fail',
      repeated(pairOf(parseName)),
    )
    .action(async (paths, options) => (await import('./commands/simulate.ts')).simulate(paths, options));
}

function addClusterServices(program: Command): void {
  const load = (): Promise<typeof ClusterServices> => import('./commands/cluster-services.ts');
  add(program, 'placement-state', [...SERVICE, 'plugin'], [ON_SERVERS])
    .description('run the writer that judges claims and keeps the ledger')
    .action(async (_, command) => (await load()).placementState(new Settings(command)));
  add(program, 'scheduler', [...SERVICE, 'plugin'], [ON_SERVERS])
    .description('run a scheduler, which turns requests into claims')
    .action(async (_, command) => (await load()).scheduler(new Settings(command)));
  add(program, 'gateway', [...SERVICE, 'plugin'], [ON_SERVERS])
    .description('run the HTTP gateway')
    .action(async (_, command) => (await load()).gateway(new Settings(command)));
}

function addComputeReporter(program: Command): void {
  const machineOptions = ['name', 'settings'];
  add(
    program,
    'compute-reporter',
    [...CLIENT, ...LISTENER],
    ['--name h1 --settings host.yaml', '--providers nodes.yaml'],
  )
    .description('report this machine, or the providers in a file, and send their heartbeats')
    .option('--name <name>', "this machine's provider name; its host name by default", parseName)
    .option('--settings <file>', 'YAML or JSON that adjusts what this machine reports')
    .addOption(new Option('--providers <file>', 'report these providers instead').conflicts(machineOptions))
    .addOption(
      new Option('--file <file>', 'the same as --providers').conflicts([...machineOptions, 'providers']),
    )
    .option('--heartbeat-seconds <seconds>', 'the time between heartbeats', parseHeartbeat)
    .action(async (options, command) =>
      (await import('./commands/compute-reporter.ts')).computeReporter(options, new Settings(command)),
    );
}

function addAudit(program: Command): void {
  add(program, 'audit', [...KAFKA, ...REDIS, 'cell', 'dataDir', 'logLevel'], ['', ON_SERVERS])
    .description('recount the ledger and compare the view; exit with 1 on any violation')
    .option('--json', 'print the report as a line of JSON')
    .action(async (options, command) =>
      (await import('./commands/audit.ts')).auditCell(options, new Settings(command)),
    );
}

function addBackup(program: Command): void {
  const settings: SettingName[] = [...KAFKA, 'cell', 'dataDir', 'logLevel'];
  add(program, 'backup', settings, ['cell.jsonl'])
    .description(
      "write a cell's state to a file: from Kafka when brokers are set, or else from the data folder",
    )
    .argument('<file>')
    .option('--json', 'print what was saved as a line of JSON')
    .action(async (path, options, command) =>
      (await import('./commands/backup.ts')).backup(path, options, new Settings(command)),
    );
  add(program, 'restore', settings, ['cell.jsonl --kafka-brokers kafka:9092'])
    .description('write a backup into a cell that has no state yet')
    .argument('<file>')
    .option('--json', 'print what was restored as a line of JSON')
    .action(async (path, options, command) =>
      (await import('./commands/backup.ts')).restore(path, options, new Settings(command)),
    );
}

function addImport(program: Command): void {
  const examples = ['import placement https://cloud.example/placement > fleet.jsonl'];
  const family = withExamples(program.command('import'), examples).description(
    'print the messages that recreate a fleet from another system',
  );
  withExamples(family.command('placement'), examples)
    .description('read OpenStack Placement, with the token in OS_AUTH_TOKEN or OS_TOKEN')
    .argument('<url>', "the Placement service's endpoint")
    .action(async (url) => (await import('./commands/import-placement.ts')).importFromPlacement(url));
}

/** Each example is what follows the command's name. */
function add(program: Command, name: string, settings: readonly SettingName[], examples: string[]): Command {
  const command = program.command(name);
  for (const setting of settings) command.addOption(optionFor(setting));
  return withExamples(
    command,
    examples.map((example) => `${name} ${example}`.trim()),
  );
}

function parseHeartbeat(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= LONGEST_HEARTBEAT_SECONDS) return seconds;
  throw new InvalidArgumentError(`It must be a number above 0, up to ${LONGEST_HEARTBEAT_SECONDS}.`);
}
