import type { Berth } from '@berth/client/library';
import type { ExplanationDocument, Verdict } from '@berth/contracts';
import type { Command } from 'commander';
import { bar, percent } from '../amounts.ts';
import { reasonLines } from '../result-lines.ts';
import { aligned, section, table } from '../table.ts';
import { printable, styled } from '../terminal.ts';
import { amount, name } from './arguments.ts';
import { cellCommand, type JsonOption, onCell } from './command.ts';
import { show } from './output.ts';

interface ExplainOptions extends JsonOption {
  readonly host?: string;
  readonly instance?: number;
}

export function addExplain(program: Command): void {
  cellCommand(program, 'explain', 'say why a workload is where it is, waits, or is not on a host', [
    'explain web',
    'explain web --instance 2 --host h3',
  ])
    .argument('<workload>', 'it is judged as if it were placed anew, on the cell as it is now', name)
    .option('--host <name>', 'why not there', name)
    .option('--instance <number>', 'the first by default', amount)
    .action(onCell(explain));
}

async function explain(berth: Berth, workload: string, options: ExplainOptions): Promise<void> {
  const { host, instance } = options;
  show(await berth.explain(workload, { host, instance }), options, explanationLines);
}

function explanationLines(explanation: ExplanationDocument): string[] {
  const { placed, asked, alternatives, reason } = explanation;
  return [
    printable(headline(explanation)),
    ...(reason ? section('Why it waits', reasonLines(reason)) : []),
    ...(placed ? verdictLines(placed) : []),
    ...(asked && asked.host !== placed?.host ? verdictLines(asked, placed) : []),
    ...section(
      placed ? 'The best other hosts' : 'The best hosts',
      table(
        ['HOST', 'COST', 'MADE UP OF'],
        alternatives.map((each) => [each.host, costOf(each, placed), sharesOf(each)]),
      ),
    ),
  ];
}

function headline({ workload, instance, placed, alternatives: [best] }: ExplanationDocument): string {
  const subject = instance === undefined ? workload : `${workload} #${instance}`;
  if (!placed) return `${subject} is waiting.`;
  const where = `${subject} is on ${placed.host}`;
  if (!placed.fits) return `${where}, which would not take it today.`;
  if (!best) return `${where}, the only host that takes it.`;
  const gap = differenceOf(best, placed);
  if (gap < 0) return `${where}. Today ${best.host} would cost less.`;
  return `${where}, ${gap === 0 ? 'and no host costs less' : 'the host that costs least'}.`;
}

function verdictLines(verdict: Verdict, placed?: Verdict): string[] {
  const { host, fits, costs, objections } = verdict;
  if (!fits)
    return section(
      `${host} would not take it`,
      aligned(objections.map(({ rule, message }) => [rule, message])),
    );
  const rows = counting(costs).map((each) => [
    each.name,
    each.weight,
    rounded(each.value),
    `${bar(each.share)} ${percent(each.share).padStart(4)}`,
  ]);
  const nil = costs.filter(({ share }) => share === 0).map((each) => each.name);
  return section(`${host} ${placed ? 'would take it, and ' : ''}costs ${costOf(verdict, placed)}`, [
    ...table(['COST', 'WEIGHT', 'VALUE', 'SHARE'], rows),
    ...(nil.length > 0 ? [styled('dim', printable(`nothing for ${nil.join(', ')}`))] : []),
  ]);
}

/** The costs that have a share, largest first. */
function counting(costs: Verdict['costs']): Verdict['costs'] {
  return costs.filter(({ share }) => share > 0).sort((one, other) => other.share - one.share);
}

function costOf(verdict: Verdict, placed: Verdict | undefined): string {
  const cost = rounded(verdict.cost ?? 0);
  if (!placed?.fits) return cost;
  const gap = differenceOf(verdict, placed);
  return gap === 0 ? `${cost} (the same)` : `${cost} (${gap > 0 ? '+' : ''}${rounded(gap)})`;
}

function differenceOf(verdict: Verdict, from: Verdict): number {
  return (verdict.cost ?? 0) - (from.cost ?? 0);
}

function sharesOf({ costs }: Verdict): string {
  return counting(costs)
    .filter(({ share }) => percent(share) !== '0%')
    .map((each) => `${each.name} ${percent(each.share)}`)
    .join(', ');
}

function rounded(value: number): string {
  return String(Number(value.toPrecision(4)));
}
