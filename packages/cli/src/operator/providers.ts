import { type Berth, type Message, Rejected } from '@berth/client/library';
import { LIMITS, type ProviderFilters, type ProviderStatus, providerStatus } from '@berth/contracts';
import { type Command, Option } from 'commander';
import { amount, name, namesOrNone, repeated } from './arguments.ts';
import { BadInput, cellCommand, defaultCommand, type JsonOption, onCell, ownOptions } from './command.ts';
import { show, showList, showResult } from './output.ts';
import { detailsLines, providerTable } from './provider-lines.ts';
import {
  addResourceOptions,
  type ResourceOptions,
  resourcesOf,
  type TopologyOptions,
  topologyOf,
  WHOLE_GPU,
} from './shape.ts';

const STATUS_COMMANDS: ReadonlyArray<[verb: string, ProviderStatus, summary: string]> = [
  ['enable', 'enabled', 'let providers take instances again; this ends a drain'],
  ['disable', 'disabled', 'keep new instances off providers; what is there stays'],
  ['fence', 'fenced', 'declare providers to be off, and place their instances elsewhere'],
];

interface CapabilityOptions extends JsonOption {
  readonly capability?: string[];
}

interface AddOptions extends CapabilityOptions, ResourceOptions, TopologyOptions {
  readonly gpus?: number;
  readonly pool?: boolean;
  readonly baremetal?: string;
  readonly replace?: boolean;
}

export function addProviders(program: Command): void {
  const family = cellCommand(program, 'providers', 'list, add and change hosts and pools', [
    'providers',
    'providers h1',
    'providers --zone a    # berth help providers show has all the filters',
    'providers add h1 h2 --cpus 32 --memory 128G --zone a --rack a1',
  ]).aliases(['provider', 'hosts']);
  addShow(family);
  addAdd(family);
  for (const [verb, status, summary] of STATUS_COMMANDS)
    sendForEach(family, verb, summary, (provider) => ({ type: 'provider.set', provider, status }));
  sendForEach(
    family,
    'set',
    "replace the operator's capabilities of providers",
    (provider, { capability }) => ({ type: 'provider.set', provider, capabilities: capability }),
    ' --capability ops:canary',
  ).requiredOption('--capability <capability,...>', "'' for none", namesOrNone);
  sendForEach(family, 'cleaned', 'report that bare-metal nodes have been cleaned', (provider) => ({
    type: 'provider.cleaned',
    provider,
  }));
  sendForEach(family, 'delete', 'forget hosts or pools that are empty', (provider) => ({
    type: 'provider.delete',
    provider,
  }));
}

function sendForEach(
  family: Command,
  verb: string,
  summary: string,
  messageFor: (provider: string, options: CapabilityOptions) => Message,
  exampleFlags = '',
): Command {
  return cellCommand(family, verb, summary, [`providers ${verb} h1 h2${exampleFlags}`])
    .argument('<provider...>', 'their names', repeated(name))
    .action(
      onCell(async (berth, providers: string[], options: CapabilityOptions) => {
        for (const provider of providers)
          showResult(await berth.send(messageFor(provider, options)), options);
      }),
    );
}

function addShow(family: Command): void {
  const examples = ['providers --zone a --capability storage:ssd', 'providers h1'];
  defaultCommand(family, 'list the providers, or show one in full', examples)
    .argument('[provider]', 'a host, a device or a pool', name)
    .option('--zone <name>', 'only those in this zone', name)
    .option('--rack <name>', 'in this rack', name)
    .option('--aggregate <name>', 'in this aggregate', name)
    .option('--capability <capability>', 'with this, such as storage:ssd or "gpu:*"', name)
    .option('--class <class>', 'with this resource class', name)
    .addOption(new Option('--status <status>', 'with this status').choices(providerStatus.options))
    .option('--down', 'that have stopped reporting')
    .option('--search <text>', 'with this in their name', name)
    .action(onCell(showProviders));
}

async function showProviders(
  berth: Berth,
  provider: string | undefined,
  options: JsonOption & ProviderFilters,
): Promise<void> {
  if (provider) return show(await berth.details(provider), options, detailsLines);
  const filters = ownOptions(options);
  await showList(berth.providers(filters), options, {
    linesOf: providerTable,
    empty:
      Object.keys(filters).length > 0
        ? 'No provider matches.'
        : 'No providers yet. "berth providers add" adds hosts.',
  });
}

function addAdd(family: Command): void {
  const command = cellCommand(
    family,
    'add',
    'add hosts by hand; "berth compute-reporter" reports a real one',
    [
      'providers add h1 h2 --cpus 32 --memory 128G --disk 2T --zone a --rack a1',
      'providers add g1 --cpus 64 --memory 512G --gpus 4 --capability storage:ssd',
      'providers add ceph --pool --disk 100T',
    ],
  ).argument('<provider...>', 'their names', repeated(name));
  addResourceOptions(command)
    .option('--gpus <number>', 'GPUs, each as a child provider', amount)
    .option('--zone <name>', 'their zone', name)
    .option('--rack <name>', 'their rack; its name is unique in the cell', name)
    .option('--capability <capability,...>', 'what they can do, such as storage:ssd', namesOrNone)
    .option('--pool', 'a pool, which serves the hosts that share an aggregate with it')
    .option('--baremetal <kind>', 'a whole machine, booted with --resource CUSTOM_<KIND>=1', name)
    .option('--replace', 'replace the whole inventory of one that exists')
    .action(onCell(addHosts));
}

async function addHosts(berth: Berth, providers: string[], options: AddOptions): Promise<void> {
  const { gpus = 0, capability: capabilities, pool: shared, baremetal, replace } = options;
  const resources = resourcesOf(options);
  const inventory = Object.keys(resources).length > 0 ? resources : undefined;
  if (!inventory && !gpus && !baremetal)
    throw new BadInput(
      'Say what they have, with --cpus, --memory, --disk, --gpus, --resource or --baremetal.',
    );
  if (gpus >= LIMITS.treeProviders) throw new BadInput(`--gpus must be below ${LIMITS.treeProviders}.`);
  for (const provider of replace ? [] : providers) await requireNew(berth, provider);
  const fields = { inventory, capabilities, shared, baremetal, topology: topologyOf(options) };
  for (const provider of providers) {
    const children = Array.from({ length: gpus }, (_, index) => ({
      provider: `${provider}/gpu${index}`,
      inventory: { GPU_MILLI: WHOLE_GPU },
    }));
    const tree = { provider, ...fields, children: gpus > 0 ? children : undefined };
    showResult(await berth.report({ type: 'provider.inventory', ...tree }), options);
  }
}

async function requireNew(berth: Berth, provider: string): Promise<void> {
  try {
    await berth.provider(provider);
  } catch (error) {
    if (error instanceof Rejected && error.code === 'unknown-provider') return;
    throw error;
  }
  throw new BadInput(`${provider} exists, so nothing was added. --replace replaces its whole inventory.`);
}
