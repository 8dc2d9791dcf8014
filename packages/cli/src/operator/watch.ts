import { type Berth, NoAnswer, type Stream } from '@berth/client/library';
import { type EventDocument, isObject, resultStatus, TOPICS, type Topic } from '@berth/contracts';
import { Argument, type Command, Option } from 'commander';
import { printError, readerLeft } from '../terminal.ts';
import { listOf, name, names, oneOf, positive } from './arguments.ts';
import { cellCommand, type JsonOption, onCell } from './command.ts';
import { eventLines } from './event-lines.ts';
import { show } from './output.ts';

const REOPENING = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };

/** The fields in which a record names a provider. */
const PROVIDER_FIELDS = [
  'provider',
  'host',
  'from',
  'to',
  'allocations',
  'providers',
  'addProviders',
  'removeProviders',
];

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
  cellCommand(program, 'watch', 'follow what happens, from now until Ctrl-C', [
    'watch',
    'watch --status refused evicted',
    'watch requests results --workload web',
    'watch dead-letters',
  ])
    .addArgument(new Argument('[topic...]', 'results by default').choices(TOPICS))
    .option('--workload <name>', 'only records that name this workload', name)
    .option('--provider <name>', 'that name this provider', name)
    .option('--tenant <name>', 'that name this tenant', name)
    .addOption(
      new Option('--status <status...>', 'with one of these')
        .choices(resultStatus.options)
        .argParser(listOf(oneOf(resultStatus.options))),
    )
    .option('--type <type,...>', 'of one of these types, such as boot', names)
    .option('--search <text>', 'with this anywhere in their JSON, in any case')
    .option('--limit <number>', 'stop after this many', positive)
    .action(onCell(watch));
}

async function watch(berth: Berth, chosen: Topic[], options: WatchOptions): Promise<void> {
  const topics: Topic[] = chosen.length > 0 ? [...new Set(chosen)] : ['results'];
  let wanted = options.limit ?? Number.POSITIVE_INFINITY;
  for await (const event of follow(berth, topics, readerLeft())) {
    if (!passes(event, options)) continue;
    show(event, options, () => eventLines(event, new Date(), topics));
    if (--wanted <= 0) return;
  }
}

/** It outlasts a restart of the gateway, and says that there is a gap. */
async function* follow(berth: Berth, topics: Topic[], signal: AbortSignal): AsyncIterable<EventDocument> {
  const onMissed = (missed: number): void => printError(`Fell behind, and missed ${missed}.`);
  for (let patience = {}; ; patience = REOPENING) {
    const events: Stream<EventDocument> = berth.events(topics, { ...patience, signal, onMissed });
    await events.opened;
    printError(`Watching ${topics.join(', ')}. Ctrl-C stops.`);
    try {
      return yield* events;
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      printError(`${error.message}. Trying again for a minute.`);
    }
  }
}

function passes({ key, value }: EventDocument, options: WatchOptions): boolean {
  const { workload, provider, tenant, status, type, search } = options;
  const isOneOf = (field: string, choices: string[]): boolean =>
    isObject(value) && choices.includes(value[field] as string);
  return (
    (!workload || key === workload || mentions(value, ['workload'], workload)) &&
    (!provider || mentions(value, PROVIDER_FIELDS, provider)) &&
    (!tenant || mentions(value, ['tenant'], tenant)) &&
    (!status || isOneOf('status', status)) &&
    (!type || isOneOf('type', type)) &&
    (!search || JSON.stringify([key, value]).toLowerCase().includes(search.toLowerCase()))
  );
}

function mentions(value: unknown, fields: readonly string[], wanted: string): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([field, inner]) =>
      (fields.includes(field) && namesIn(inner).includes(wanted)) || mentions(inner, fields, wanted),
  );
}

/** A field holds one name, a list of them, or something for each. */
function namesIn(value: unknown): unknown[] {
  return isObject(value) ? Object.keys(value) : [value].flat();
}
