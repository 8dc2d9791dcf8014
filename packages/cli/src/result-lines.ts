import { keyOf, type Move, type NearMiss, type Placement, type Reason, type Result } from '@berth/contracts';
import type { SimulatedState } from '@berth/simulator';
import { describeAllocations, describeAmounts } from './amounts.ts';
import { aligned, padded, type StyledText } from './table.ts';
import { printable, type Style, styled } from './terminal.ts';

const STATUS_WIDTH = 9;
const SUBJECT_WIDTH = 18;
const INDENT = ' '.repeat(STATUS_WIDTH);

const STYLES: Partial<Record<string, Style>> = {
  placed: 'green',
  drained: 'green',
  ready: 'green',
  running: 'green',
  starting: 'cyan',
  moving: 'cyan',
  draining: 'cyan',
  waiting: 'yellow',
  refused: 'yellow',
  evicted: 'yellow',
  stuck: 'yellow',
  invalid: 'red',
  down: 'red',
  fenced: 'red',
  overCapacity: 'red',
};

/** The status of a result, a workload, an instance or a host, in its colour. */
export function statusCell(status: string): StyledText {
  return { text: status, style: STYLES[status] ?? 'dim' };
}

export function statusLine(status: string, text: string): string {
  const gap = ' '.repeat(Math.max(1, STATUS_WIDTH - status.length));
  return (styled(statusCell(status).style, printable(status)) + gap + printable(text)).trimEnd();
}

/** One line for the result, and under it whatever explains it. `where` is the message that it answers. */
export function resultLines(result: Result, where?: string): string[] {
  const { status, placements = [], moves = [], evicts = [], warnings = [], reason } = result;
  const said = remarks(result, where);
  const subject = padded(printable(keyOf(result) ?? (said.length > 0 ? '-' : '')), SUBJECT_WIDTH);
  const details = [
    ...evicts.map(({ workload, instance, host }) => `evicts ${workload} #${instance} from ${host}`),
    ...aligned(placements.map(placementCells)),
    ...aligned(moves.map(moveCells)),
    ...balanceLines(result),
    ...(reason ? reasonLines(reason) : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
  return [
    statusLine(status, `${subject} ${said.join('  ')}`),
    ...details.map((line) => INDENT + printable(line)),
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
    : ['', 'At the end:', ...aligned(rows).map((line) => `  ${printable(line)}`)];
}

function remarks({ status, reason, instances, dryRun, repeat }: Result, where: string | undefined): string[] {
  return [
    reason?.code !== status && reason?.code,
    instances?.map((instance) => `#${instance}`).join(' '),
    dryRun && '(dry run)',
    repeat && '(repeat)',
    where,
  ].filter((remark): remark is string => Boolean(remark));
}

function placementCells({ instance, host, claim, allocations }: Placement): string[] {
  return [
    `#${instance}`,
    `on ${host}`,
    ...(claim ? [`claim ${claim}`] : []),
    describeAllocations(allocations, host),
  ];
}

function moveCells({ workload, instance, from, to, claim, allocations }: Move): string[] {
  return [
    `${workload} #${instance}`,
    `from ${from} to ${to}`,
    ...(claim ? [`claim ${claim}`] : []),
    describeAllocations(allocations, to),
  ];
}

function balanceLines({ before, after }: Result): string[] {
  if (!before || !after) return [];
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  return aligned([
    ['before:', `${before.hostsInUse} in use`, `unevenness ${percent(before.unevenness)}`],
    ['after:', `${after.hostsInUse} in use`, `unevenness ${percent(after.unevenness)}`],
  ]);
}

export function reasonLines({ message, funnel = [], nearest = [] }: Reason): string[] {
  const steps = funnel.map(({ rule, removed, left }) => `${rule} removed ${removed}, leaving ${left}`);
  return [
    message,
    ...(steps.length > 0 ? [`funnel:  ${steps.join('; ')}`] : []),
    ...nearest.map((miss) => `nearest: ${describeMiss(miss)}`),
  ].map(printable);
}

function describeMiss({ host, short, part, pool }: NearMiss): string {
  return `${host} lacks ${describeAmounts(short)}${part ? ` for ${part}` : ''}${pool ? ` in ${pool}` : ''}`;
}
