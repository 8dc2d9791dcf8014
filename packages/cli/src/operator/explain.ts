import type { ExplanationDocument, ExplanationQuery, HostEvaluation } from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';
import type { Command } from 'commander';
import { percent, progressBar } from '../output/amounts.ts';
import { reasonLines } from '../output/result-lines.ts';
import { withSizes } from '../output/sizes.ts';
import { alignColumns, section, table } from '../output/table.ts';
import { type JsonOption, show, styled } from '../output/terminal.ts';
import { parseAmount, parseName, tenantOption } from './arguments.ts';
import { addCommand } from './command.ts';

export function addExplain(program: Command): void {
  addCommand(program, 'explain', 'say why a workload is where it is, waits, or is not on a host', [
    'explain web',
    'explain web --instance 2 --host h3',
  ])
    .argument('<workload>', 'it is evaluated as if it were placed anew, on the cell as it is now', parseName)
    .addOption(tenantOption())
    .option('--host <name>', 'why not there', parseName)
    .option('--instance <number>', 'the first by default', parseAmount)
    .clientAction(async (berth, workload: string, options: JsonOption & ExplanationQuery) => {
      const { tenant, host, instance } = options;
      show(await berth.explain(workload, { tenant, host, instance }), options, explanationLines);
    });
}

function explanationLines(explanation: ExplanationDocument): string[] {
  const { placed, asked, alternatives, reason, notes } = explanation;
  const rows = alternatives.map((each) => [each.host, describeCost(each, placed), describeShares(each)]);
  return [
    escapeUnprintable(headline(explanation)),
    ...(reason ? section(placed ? "Why it can't move" : 'Why it waits', reasonLines(reason)) : []),
    ...section('Notes', notes.map(withSizes).map(escapeUnprintable)),
    ...(placed ? evaluationLines(placed) : []),
    ...(asked && asked.host !== placed?.host ? evaluationLines(asked, placed) : []),
    ...section(placed ? 'The best other hosts' : 'The best hosts', table(['HOST', 'COST', 'MADE UP OF'], rows)),
  ];
}

function headline({ workload, instance, status, placed, alternatives: [best] }: ExplanationDocument): string {
  const subject = instance === undefined ? workload : `${workload} #${instance}`;
  if (!placed) return `${subject} is ${status === 'booked' ? status : 'waiting'}.`;
  const where = `${subject} is on ${placed.host}`;
  if (!placed.fits) return `${where}, which would not take it today.`;
  if (!best) return `${where}, the only host that takes it.`;
  const gap = costDifference(best, placed);
  if (gap < 0) return `${where}. Today ${best.host} would cost less.`;
  return `${where}, ${gap === 0 ? 'and no host costs less' : 'the host that costs least'}.`;
}

function evaluationLines(evaluation: HostEvaluation, placed?: HostEvaluation): string[] {
  const { host, fits, costs, objections } = evaluation;
  if (!fits)
    return section(
      `${host} would not take it`,
      alignColumns(objections.map(({ rule, message }) => [rule, withSizes(message)])),
    );
  const rows = contributingCosts(costs).map((each) => [
    each.name,
    each.weight,
    rounded(each.value),
    `${progressBar(each.share)} ${percent(each.share).padStart(4)}`,
  ]);
  const zeroCosts = costs.filter(({ share }) => share === 0).map((each) => each.name);
  return section(`${host} ${placed ? 'would take it, and ' : ''}costs ${describeCost(evaluation, placed)}`, [
    ...table(['COST', 'WEIGHT', 'VALUE', 'SHARE'], rows),
    ...(zeroCosts.length > 0 ? [styled('dim', escapeUnprintable(`nothing for ${zeroCosts.join(', ')}`))] : []),
  ]);
}

/** Returns the costs that contribute to the total, largest first. */
function contributingCosts(costs: HostEvaluation['costs']): HostEvaluation['costs'] {
  return costs.filter(({ share }) => share > 0).sort((one, other) => other.share - one.share);
}

function describeCost(evaluation: HostEvaluation, placed: HostEvaluation | undefined): string {
  const cost = rounded(evaluation.cost ?? 0);
  if (!placed?.fits) return cost;
  const gap = costDifference(evaluation, placed);
  return gap === 0 ? `${cost} (the same)` : `${cost} (${gap > 0 ? '+' : ''}${rounded(gap)})`;
}

function costDifference(evaluation: HostEvaluation, from: HostEvaluation): number {
  return (evaluation.cost ?? 0) - (from.cost ?? 0);
}

function describeShares({ costs }: HostEvaluation): string {
  return contributingCosts(costs)
    .filter(({ share }) => percent(share) !== '0%')
    .map((each) => `${each.name} ${percent(each.share)}`)
    .join(', ');
}

function rounded(value: number): string {
  return String(Number(value.toPrecision(4)));
}
