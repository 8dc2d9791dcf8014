import type { Berth } from '@berth/client/library';
import { counted, type Move, type Result, type StartReport, startReports } from '@berth/contracts';
import { type Command, Option } from 'commander';
import pMap from 'p-map';
import { statusLine } from '../result-lines.ts';
import { printJson, printLines, showProgress } from '../terminal.ts';
import { name } from './arguments.ts';
import { cellCommand, type JsonOption, onCell } from './command.ts';
import { type Advice, advise, showResult } from './output.ts';

const REPORTS_AT_ONCE = 16;

export interface ConfirmOption extends JsonOption {
  readonly confirm?: boolean;
}

export function confirmOption(): Option {
  return new Option('--confirm', 'report the moves as done, on a cell without agents').conflicts('dryRun');
}

export function addConfirm(program: Command): void {
  cellCommand(program, 'confirm', 'report starts and moves as done, on a cell without agents', [
    'confirm',
    'confirm web',
    'confirm --host h2',
  ])
    .argument('[workload]', 'only this one', name)
    .option('--host <name>', 'only what starts on this host, or moves to it', name)
    .action(onCell(confirmPending));
}

async function confirmPending(
  berth: Berth,
  only: string | undefined,
  options: JsonOption & { host?: string },
): Promise<void> {
  const { host } = options;
  const reports: StartReport[] = [];
  for await (const workload of only ? [await berth.workload(only)] : berth.workloads({ host }))
    reports.push(...startReports([workload]).filter(({ provider }) => !host || provider === host));
  if (reports.length === 0) advise('Nothing is starting or moving.', options);
  await confirm(berth, reports, options);
}

/** Shows a result that may begin moves, and completes them if that was asked for. */
export async function showMoves(
  berth: Berth,
  result: Result,
  options: ConfirmOption,
  advice?: Advice,
): Promise<void> {
  const moving = 'The agents complete a move. Without agents, "berth confirm" does.';
  showResult(result, options, options.confirm ? advice : { moving, ...advice });
  if (options.confirm) await confirm(berth, (result.moves ?? []).map(arrivalOf), options);
}

export function arrivalOf({ workload, instance, to, claim }: Move): StartReport {
  return { type: 'instance.started', provider: to, workload, instance, claim };
}

export async function confirm(
  berth: Berth,
  reports: readonly StartReport[],
  { json }: JsonOption,
): Promise<void> {
  let done = 0;
  const send = async (report: StartReport): Promise<Result> => {
    const result = await berth.report(report);
    showProgress(`confirmed ${++done} of ${counted(reports.length, 'instance')}`);
    return result;
  };
  const results = await pMap(reports, send, { concurrency: REPORTS_AT_ONCE });
  if (json) return results.forEach(printJson);
  const lines = reports.map(({ workload, instance, provider }, index) => {
    const { warnings } = results[index] as Result;
    const subject = `${workload} #${instance}`;
    return warnings
      ? statusLine('ignored', `${subject}: ${warnings.join('; ')}`)
      : statusLine('running', `${subject} on ${provider}`);
  });
  printLines(lines);
}
