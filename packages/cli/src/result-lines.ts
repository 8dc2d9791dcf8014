import {
  type Allocations,
  keyOf,
  type Move,
  type NearMiss,
  type Placement,
  type Reason,
  type Resources,
  type Result,
} from '@berth/contracts';
import type { SimulatedState } from '@berth/simulator';
import { printable, type Style, styled } from './terminal.ts';

const STATUS_WIDTH = 9;
const SUBJECT_WIDTH = 18;
const INDENT = ' '.repeat(STATUS_WIDTH);

const STYLES: Partial<Record<string, Style>> = {
  placed: 'green',
  drained: 'green',
  waiting: 'yellow',
  refused: 'yellow',
  evicted: 'yellow',
  invalid: 'red',
};

/** One line for the result, and under it whatever explains it. `where` is the message that it answers. */
export function resultLines(result: Result, where?: string): string[] {
  const { status, placements = [], moves = [], evicts = [], warnings = [], reason } = result;
  const subject = (keyOf(result) ?? '-').padEnd(SUBJECT_WIDTH);
  const details = [
    ...evicts.map(({ workload, instance, host }) => `evicts ${workload} #${instance} from ${host}`),
    ...aligned(placements.map(placementCells)),
    ...aligned(moves.map(moveCells)),
    ...(reason ? reasonLines(reason) : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
  return [
    styled(STYLES[status] ?? 'dim', printable(status).padEnd(STATUS_WIDTH)) +
      printable(`${subject} ${remarks(result, where).join('  ')}`.trimEnd()),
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

function reasonLines({ message, funnel = [], nearest = [] }: Reason): string[] {
  const steps = funnel.map(({ rule, removed, left }) => `${rule} removed ${removed}, leaving ${left}`);
  return [
    message,
    ...(steps.length > 0 ? [`funnel:  ${steps.join('; ')}`] : []),
    ...nearest.map((miss) => `nearest: ${describeMiss(miss)}`),
  ];
}

function describeMiss({ host, short, part, pool }: NearMiss): string {
  return `${host} lacks ${describeAmounts(short)}${part ? ` for ${part}` : ''}${pool ? ` in ${pool}` : ''}`;
}

function describeAllocations(allocations: Allocations, host: string): string {
  return Object.entries(allocations)
    .map(([provider, amounts]) => describeAmounts(amounts) + (provider === host ? '' : ` from ${provider}`))
    .join('; ');
}

function describeAmounts(amounts: Resources): string {
  return Object.entries(amounts)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
}

function aligned(rows: ReadonlyArray<readonly string[]>): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
