import { gpuChildren, LIMITS, type ProviderFilters, providerStatus } from '@berth/api';
import { type Berth, type Message, Rejected } from '@berth/client/library';
import { Argument, type Command, Option } from 'commander';
import { detailsLines, providerTable } from '../output/provider-lines.ts';
import { type JsonOption, show } from '../output/terminal.ts';
import { parseAmount, parseName, parseNamesOrNone, repeated } from './arguments.ts';
import { addCommand, addDefaultCommand, BadInput, ownOptions } from './command.ts';
import { addResourceOptions, type DefinitionOptions, resourcesOf, topologyOf } from './definition-flags.ts';
import { addProvidersRename } from './identity.ts';
import { showList, showResult } from './output.ts';
import { setProviders, showResultForEach } from './set-providers.ts';
import { addStatusCommands } from './statuses.ts';

const PLAIN_COMMANDS = [
  ['cleaned', 'report that bare-metal nodes have been cleaned'],
  ['delete', 'forget hosts or pools that are empty'],
] as const;

interface AddOptions extends JsonOption, DefinitionOptions {
  readonly capability?: string[];
  readonly pool?: boolean;
  readonly baremetal?: string;
  readonly replace?: boolean;
}

export function addProviders(program: Command): void {
  const parent = addCommand(program, 'providers', 'list, add and change hosts and pools', [
    'providers',
    'providers h1',
    'providers --zone a    # berth help providers show has all the filters',
    'providers add h1 h2 --cpus 32 --memory 128G --zone a --rack a1',
  ]).aliases(['provider', 'hosts']);
  addProvidersShow(parent);
  addProvidersAdd(parent);
  addStatusCommands(parent);
  addProvidersSet(parent);
  addProvidersRename(parent);
  for (const [verb, summary] of PLAIN_COMMANDS)
    addForEachProvider(parent, verb, summary, (provider) => ({ type: `provider.${verb}`, provider }));
}

/** Adds a subcommand that sends one message for each named provider. */
function addForEachProvider(
  parent: Command,
  verb: string,
  summary: string,
  messageFor: (name: string) => Message,
): void {
  addCommand(parent, verb, summary, [`providers ${verb} h1 h2`])
    .addArgument(providersArgument())
    .clientAction(async (berth, providers: string[], options: JsonOption) => {
      for (const provider of providers) showResult(await berth.send(messageFor(provider)), options);
    });
}

function addProvidersSet(parent: Command): void {
  const examples = ['providers set h1 h2 --capability ops:canary', 'providers set h1 --machine-id 3f9c0a7e'];
  addCommand(parent, 'set', "replace the operator's capabilities of providers, or a host's machine", examples)
    .addArgument(providersArgument())
    .option('--capability <capability,...>', "'' for none", parseNamesOrNone)
    .option('--machine-id <id>', "accept this machine as the host, after a repair; '' for the next that reports")
    .clientAction(
      async (berth, providers: string[], options: JsonOption & { capability?: string[]; machineId?: string }) => {
        const { capability: capabilities, machineId } = options;
        if (!capabilities && machineId === undefined) throw new BadInput('Give --capability or --machine-id.');
        const fields = { capabilities, machineId: machineId === '' ? null : machineId };
        showResultForEach(await setProviders(berth, providers, fields), providers, options);
      },
    );
}

function providersArgument(): Argument {
  return new Argument('<provider...>', 'their names').argParser(repeated(parseName));
}

function addProvidersShow(parent: Command): void {
  const examples = ['providers --zone a --capability storage:ssd', 'providers h1'];
  addDefaultCommand(parent, 'list the providers, or show one in full', examples)
    .argument('[provider]', 'a host, a device or a pool', parseName)
    .option('--zone <name>', 'only those in this zone', parseName)
    .option('--rack <name>', 'in a rack of this name, in any zone unless --zone is given', parseName)
    .option('--aggregate <name>', 'in this aggregate', parseName)
    .option('--capability <capability>', 'with this, such as storage:ssd or "gpu:*"', parseName)
    .option('--class <class>', 'with this resource class', parseName)
    .addOption(new Option('--status <status>', 'with this status').choices(providerStatus.options))
    .option('--down', 'that have stopped reporting')
    .option('--search <text>', 'with this in their name', parseName)
    .clientAction(async (berth, provider: string | undefined, options: JsonOption & ProviderFilters) => {
      if (provider) return show(await berth.details(provider), options, detailsLines);
      const filters = ownOptions(options);
      const noneYet = 'No providers yet. "berth providers add" adds hosts.';
      const whenEmpty = Object.keys(filters).length > 0 ? 'No provider matches.' : noneYet;
      await showList(berth.providers(filters), options, providerTable, whenEmpty);
    });
}

function addProvidersAdd(parent: Command): void {
  const command = addCommand(parent, 'add', 'add hosts by hand; "berth compute-reporter" reports a real one', [
    'providers add h1 h2 --cpus 32 --memory 128G --disk 2T --zone a --rack a1',
    'providers add g1 --cpus 64 --memory 512G --gpus 4 --capability storage:ssd',
    'providers add ceph --pool --disk 100T',
  ]).addArgument(providersArgument());
  addResourceOptions(command)
    .option('--gpus <number>', 'GPUs, each as a child provider', parseAmount)
    .option('--zone <name>', 'their zone', parseName)
    .option('--rack <name>', 'their rack; other zones may have one of the same name', parseName)
    .option('--capability <capability,...>', 'what they can do, such as storage:ssd', parseNamesOrNone)
    .option('--pool', 'a pool, which serves the hosts that share an aggregate with it')
    .option('--baremetal <kind>', 'a whole machine, booted with --resource CUSTOM_<KIND>=1', parseName)
    .option('--replace', 'replace the whole inventory of one that exists')
    .clientAction(addHosts);
}

async function addHosts(berth: Berth, providers: string[], options: AddOptions): Promise<void> {
  const { gpus = 0, capability: capabilities, pool: shared, baremetal, replace } = options;
  const resources = resourcesOf(options);
  const inventory = Object.keys(resources).length > 0 ? resources : undefined;
  if (!inventory && !gpus && !baremetal)
    throw new BadInput('Say what they have, with --cpus, --memory, --disk, --gpus, --resource or --baremetal.');
  if (gpus >= LIMITS.treeProviders) throw new BadInput(`--gpus must be below ${LIMITS.treeProviders}.`);
  for (const provider of replace ? [] : providers) await requireNew(berth, provider);
  const fields = { inventory, capabilities, shared, baremetal, topology: topologyOf(options) };
  for (const provider of providers) {
    const tree = { provider, ...fields, children: gpus > 0 ? gpuChildren(provider, gpus) : undefined };
    showResult(await berth.report({ type: 'provider.inventory', ifNew: !replace, ...tree }), options);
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
