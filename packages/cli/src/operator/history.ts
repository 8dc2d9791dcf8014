import {
  describeHistoryEvent,
  type HistoryEvent,
  type HistoryFilters,
  isObject,
  USAGE_UNITS,
  type UsageDocument,
  type UsageFilters,
  usageCsv,
} from '@berth/api';
import type { Berth } from '@berth/client/library';
import { type Command, Option } from 'commander';
import { flagNameOf } from '../output/amounts.ts';
import { shortTime, statusCell } from '../output/result-lines.ts';
import { formatAmount, withSizes } from '../output/sizes.ts';
import { table } from '../output/table.ts';
import { type JsonOption, printError, show } from '../output/terminal.ts';
import { parseName, parsePositive } from './arguments.ts';
import { addCommand, BadInput, type OperatorCommand, ownOptions, withTenantAdvice } from './command.ts';
import { showList } from './output.ts';
import { parsePastTime } from './times.ts';

/** Without `--from`, a busy cell's history would be millions of lines. */
const DEFAULT_LAST = 500;
const AMOUNT_FIELDS = ['resources', 'inventory', 'quota', 'limit'];

type HistoryOptions = JsonOption & HistoryFilters & { readonly last?: number };

export function addHistory(program: Command): void {
  const examples = ['history web', 'history --provider h1 --from 2:30 --to 3:30', 'history --tenant acme --from 2d'];
  withPeriod(addCommand(program, 'history', 'tell what happened, and why', examples))
    .argument('[workload]', 'the same as --workload', parseName)
    .option('--workload <name>', 'only to this workload, even if it is gone', parseName)
    .option('--provider <name>', 'to this provider and the instances on it', parseName)
    .option('--tenant <name>', 'to this tenant and its workloads', parseName)
    .option('--last <number>', `only the latest events; ${DEFAULT_LAST} unless --from is given`, parsePositive)
    .clientAction(async (berth, named: string | undefined, options: HistoryOptions) => {
      const { last = options.from ? undefined : DEFAULT_LAST, workload = named, ...others } = ownOptions(options);
      if (workload !== (named ?? workload)) throw new BadInput('Name one workload.');
      const filters = { ...others, workload };
      const events = last === undefined ? berth.history(filters) : latest(berth, filters, last);
      await showList(events, options, historyTable, withTenantAdvice('The history has no such event.', workload));
    });
}

export function addUsage(program: Command): void {
  const examples = [
    'usage --from 2026-01 --to 2026-02',
    'usage --from 7d --tenant acme',
    'usage --from yesterday --csv',
  ];
  withPeriod(addCommand(program, 'usage', 'show resource-hours by tenant and class', examples))
    .option('--tenant <name>', 'only of this tenant', parseName)
    .addOption(new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json'))
    .clientAction(async (berth, options: JsonOption & UsageFilters & { readonly csv?: true }) => {
      const { csv, ...filters } = ownOptions(options);
      const usage = await berth.usage(filters);
      if (csv) process.stdout.write(usageCsv(usage));
      else show(usage, options, usageLines);
    });
}

function withPeriod(command: OperatorCommand): OperatorCommand {
  const parse = (text: string): string => parsePastTime(text);
  return command
    .option(
      '--from <time>',
      'from this time on, such as 2h (ago), 3am, yesterday, 2026-01 or "2026-01-31 03:00"',
      parse,
    )
    .option('--to <time>', 'until just before this time; by default now', parse);
}

async function* latest(berth: Berth, filters: HistoryFilters, count: number): AsyncIterable<HistoryEvent> {
  const events: HistoryEvent[] = [];
  let hasMore = false;
  for await (const event of berth.history({ ...filters, order: 'newest' })) {
    hasMore = events.length >= count;
    if (hasMore) break;
    events.push(event);
  }
  yield* events.reverse();
  if (hasMore) printError(`These are the latest ${events.length}. --from or --last shows earlier ones.`);
}

function historyTable(events: readonly HistoryEvent[]): string[] {
  return table(
    ['TIME', 'EVENT', 'OF', 'TENANT', 'BY', 'DETAILS'],
    events.map((event) => [
      shortTime(event.time),
      statusCell(event.type),
      event.workload ?? event.provider ?? event.aggregate,
      event.tenant,
      event.by,
      describeHistoryEvent({
        ...event,
        asked: event.asked && askedWithSizes(event.asked),
        reason: event.reason && { ...event.reason, message: withSizes(event.reason.message) },
      }),
    ]),
  );
}

/** Writes amounts as `--quota` takes them. Null is a class that was removed. */
function askedWithSizes(asked: NonNullable<HistoryEvent['asked']>): HistoryEvent['asked'] {
  const fields = Object.entries(asked).map(([field, value]) => {
    if (!AMOUNT_FIELDS.includes(field) || !isObject(value)) return [field, value];
    const amounts = Object.entries(value).map(([name, given]) => {
      const amount = isObject(given) ? given.total : given;
      return `${flagNameOf(name)}=${typeof amount === 'number' ? formatAmount(name, amount) : 'none'}`;
    });
    return [field, amounts.join()];
  });
  return Object.fromEntries(fields);
}

function usageLines({ from, to, items }: UsageDocument): string[] {
  const period = `from ${shortTime(from)} to ${shortTime(to)}`;
  if (items.length === 0) return [`No use is recorded ${period}.`];
  const hours = items.map((item) => (item.hours / (USAGE_UNITS.get(item.class)?.size ?? 1)).toFixed(3));
  const width = hours.reduce((widest, text) => Math.max(widest, text.length), 'HOURS'.length);
  const rows = items.map((item, index) => [
    item.tenant ?? '-',
    USAGE_UNITS.get(item.class)?.title ?? flagNameOf(item.class),
    hours[index]?.padStart(width),
  ]);
  return [`Resource-hours ${period}`, ...table(['TENANT', 'CLASS', 'HOURS'.padStart(width)], rows)];
}
