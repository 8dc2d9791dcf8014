import { type EventDocument, isObject, JSON_TOPICS, resultStatus, stringifyJson, type Topic } from '@berth/api';
import { stdoutClosed } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import { Argument, type Command, Option } from 'commander';
import { eventLines } from '../output/event-lines.ts';
import { type JsonOption, printError, show } from '../output/terminal.ts';
import { listOf, oneOf, parseName, parseNames, parsePositive } from './arguments.ts';
import { addCommand } from './command.ts';

const PROVIDER_LIST_FIELDS = ['providers', 'addProviders', 'removeProviders'];
/** The fields in which a record can name a provider. */
const PROVIDER_FIELDS = ['provider', 'host', 'from', 'to', 'allocations', ...PROVIDER_LIST_FIELDS];

interface WatchOptions extends JsonOption {
  readonly workload?: string;
  readonly provider?: string;
  readonly tenant?: string;
  readonly status?: string[];
  readonly type?: string[];
  readonly search?: string;
  readonly limit?: number;
}

export function addWatch(program: Command): void {
  const statusOption = new Option('--status <status...>', 'with one of these').choices(resultStatus.options);
  addCommand(program, 'watch', 'follow what happens, from now until Ctrl-C', [
    'watch',
    'watch --status refused evicted',
    'watch requests results --workload web',
    'watch dead-letters',
  ])
    .addArgument(new Argument('[topic...]', 'results by default').choices(JSON_TOPICS))
    .option('--workload <name>', 'only records that name this workload', parseName)
    .option('--provider <name>', 'that name this provider', parseName)
    .option('--tenant <name>', 'that name this tenant', parseName)
    .addOption(statusOption.argParser(listOf(oneOf(resultStatus.options))))
    .option('--type <type,...>', 'of one of these types, such as boot', parseNames)
    .option('--search <text>', 'with this anywhere in their JSON, in any case')
    .option('--limit <number>', 'stop after this many', parsePositive)
    .clientAction(watch);
}

async function watch(berth: Berth, chosen: Topic[], options: WatchOptions): Promise<void> {
  const topics: Topic[] = chosen.length > 0 ? [...new Set(chosen)] : ['results'];
  let remaining = options.limit ?? Number.POSITIVE_INFINITY;
  const events = berth.events(topics, {
    signal: stdoutClosed,
    onMissed: (missed, expired) =>
      printError(expired ? 'Missed some that have expired.' : `Fell behind, and missed ${missed}.`),
    onBroken: ({ message }) => printError(`${message}. Trying again for a minute.`),
  });
  await events.opened;
  printError(`Watching ${topics.join(', ')}. Ctrl-C stops.`);
  for await (const event of events) {
    if (!matchesFilters(event, options)) continue;
    show(event, options, () => eventLines(event, new Date(), topics));
    if (--remaining <= 0) return;
  }
}

function matchesFilters({ key, value }: EventDocument, options: WatchOptions): boolean {
  const { workload, provider, tenant, status, type, search } = options;
  const isOneOf = (field: string, choices: string[]): boolean =>
    isObject(value) && choices.includes(value[field] as string);
  return (
    (!workload || key === workload || mentions(value, ['workload'], workload)) &&
    (!provider || mentions(value, PROVIDER_FIELDS, provider)) &&
    (!tenant || mentions(value, ['tenant'], tenant)) &&
    (!status || isOneOf('status', status)) &&
    (!type || isOneOf('type', type)) &&
    (!search || stringifyJson([key, value]).toLowerCase().includes(search.toLowerCase()))
  );
}

function mentions(value: unknown, fields: readonly string[], wanted: string): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([field, inner]) => (fields.includes(field) && namesIn(inner).includes(wanted)) || mentions(inner, fields, wanted),
  );
}

/** A field holds one name, a list of names, or an object keyed by name. */
function namesIn(value: unknown): unknown[] {
  return isObject(value) ? Object.keys(value) : [value].flat();
}
