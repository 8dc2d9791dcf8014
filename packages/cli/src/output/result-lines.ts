import {
  type Balance,
  type Cause,
  describeProgress,
  formatCount,
  keyOf,
  type Move,
  type NearMiss,
  type Placement,
  type Reason,
  type Result,
} from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';
import type { SimulatedState } from '@berth/simulator';
import { describeAllocations, describeAmounts } from './amounts.ts';
import { withSizes } from './sizes.ts';
import { alignColumns, padded, type StyledText } from './table.ts';
import { type Style, styled } from './terminal.ts';

const STATUS_WIDTH = 9;
const SUBJECT_WIDTH = 18;
const INDENT = ' '.repeat(STATUS_WIDTH);

const STYLES: Partial<Record<string, Style>> = {
  placed: 'green',
  drained: 'green',
  rebalanced: 'green',
  done: 'green',
  ready: 'green',
  running: 'green',
  starting: 'cyan',
  moving: 'cyan',
  draining: 'cyan',
  booked: 'cyan',
  waiting: 'yellow',
  refused: 'yellow',
  evicted: 'yellow',
  stuck: 'yellow',
  failed: 'red',
  invalid: 'red',
  down: 'red',
  fenced: 'red',
  overCapacity: 'red',
};

/** Returns the status of a result, workload, instance or host as a coloured table cell. */
export function statusCell(status: string): StyledText {
  return { text: status, style: STYLES[status] ?? 'dim' };
}

export function statusLine(status: string, text: string): string {
  const gap = ' '.repeat(Math.max(1, STATUS_WIDTH - status.length));
  return (styled(statusCell(status).style, escapeUnprintable(status)) + gap + escapeUnprintable(text)).trimEnd();
}

/** Formats a result as a headline and indented details. `where` is the file location of the message that it answers. */
export function resultLines(result: Result, where?: string): string[] {
  const { status, placements = [], moves = [], evicts = [], evictsOthers, warnings = [], reason, cause } = result;
  const notes = notesOf(result, where);
  const name = keyOf(result) ?? tenantLabel(result) ?? (notes.length > 0 ? '-' : '');
  const subject = padded(escapeUnprintable(name), SUBJECT_WIDTH);
  const details = [
    ...evicts.map((victim) => `evicts ${instanceLabel(victim)} from ${victim.host}`),
    ...(evictsOthers ? [`evicts ${formatCount(evictsOthers, 'instance')} of other tenants`] : []),
    ...alignColumns(placements.map((each) => [`#${each.instance}`, `on ${each.host}`, ...claimCells(each, each.host)])),
    ...alignColumns(moves.map(moveCells)),
    ...balanceLines(result),
    ...(result.progress ? [describeProgress(result.progress)] : []),
    ...(reason ? reasonLines(reason) : []),
    ...(cause ? [`cause:   ${describeCause(cause)}`] : []),
    ...warnings.map((warning) => `warning: ${withSizes(warning)}`),
  ];
  return [
    statusLine(status, `${subject} ${notes.join('  ')}`),
    ...details.map((line) => INDENT + escapeUnprintable(line)),
  ];
}

export function stateLines({ workloads }: SimulatedState): string[] {
  const rows = Object.entries(workloads).flatMap(([workload, instances]) =>
    instances.map(({ instance, state, host, allocations }) => [
      workload,
      `#${instance}`,
      state,
      host,
      describeAllocations(allocations, host),
    ]),
  );
  return rows.length === 0
    ? ['', 'At the end nothing is placed.']
    : ['', 'At the end:', ...alignColumns(rows).map((line) => `  ${escapeUnprintable(line)}`)];
}

/** Returns text such as "web #0", or "web #0 (tenant acme)". */
export function instanceLabel({ workload, instance, tenant }: Pick<Move, 'workload' | 'instance' | 'tenant'>): string {
  return withTenant(`${workload} #${instance}`, { tenant });
}

export function withTenant(text: string, owner: { readonly tenant?: string }): string {
  return owner.tenant === undefined ? text : `${text} (${tenantLabel(owner)})`;
}

function tenantLabel({ tenant }: { readonly tenant?: string }): string | undefined {
  return tenant && `tenant ${tenant}`;
}

/** How every command prints a time: in UTC with its zone, to the second. */
export function shortTime(time: string | undefined): string | undefined {
  return time?.replace(/\.\d+Z$/, 'Z');
}

function describeCause({ type, workload, tenant, provider }: Cause): string {
  if (workload) return withTenant(`${type} for ${workload}`, { tenant });
  return provider ? `${type} of ${provider}` : type;
}

function notesOf(result: Result, where: string | undefined): string[] {
  const { status, reason, outcome, instances, startAt, endsAt, dryRun, repeat } = result;
  return [
    reason?.code !== status && reason?.code,
    outcome,
    instances?.map((instance) => `#${instance}`).join(' '),
    keyOf(result) !== null && tenantLabel(result),
    startAt && `starts ${shortTime(startAt)}`,
    endsAt && `ends ${shortTime(endsAt)}`,
    dryRun && '(dry run)',
    repeat && '(repeat)',
    where,
  ].filter((note): note is string => Boolean(note));
}

function moveCells(move: Move): string[] {
  return [instanceLabel(move), `from ${move.from} to ${move.to}`, ...claimCells(move, move.to)];
}

function claimCells({ claim, allocations, startsAfter }: Placement | Move, host: string): string[] {
  return [
    ...(claim ? [`claim ${claim}`] : []),
    describeAllocations(allocations, host),
    ...(startsAfter ? [`starts after ${describeAwaitedStops(startsAfter)}`] : []),
  ];
}

export function describeAwaitedStops(startsAfter: Placement['startsAfter']): string | undefined {
  return startsAfter && `the stop of ${startsAfter.join(', ')}`;
}

function balanceLines({ before, after }: Result): string[] {
  if (!before || !after) return [];
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  const cells = ({ hostsInUse, unevenness, hotHosts }: Balance): string[] => [
    `${hostsInUse} in use`,
    `unevenness ${percent(unevenness)}`,
    ...(hotHosts === undefined ? [] : [`${hotHosts} hot`]),
  ];
  return alignColumns([
    ['before:', ...cells(before)],
    ['after:', ...cells(after)],
  ]);
}

export function reasonLines({ message, funnel = [], nearest = [] }: Reason): string[] {
  const steps = funnel.map(({ rule, removed, left }) => `${rule} removed ${removed}, leaving ${left}`);
  return [
    withSizes(message),
    ...(steps.length > 0 ? [`funnel:  ${steps.join('; ')}`] : []),
    ...nearest.map((miss) => `nearest: ${describeMiss(miss)}`),
  ].map(escapeUnprintable);
}

function describeMiss({ host, short, part, pool }: NearMiss): string {
  return `${host} lacks ${describeAmounts(short)}${part ? ` for ${part}` : ''}${pool ? ` in ${pool}` : ''}`;
}
