import { formatCount, type Result, type StartReport, startReportOf, startReports } from '@berth/api';
import type { Berth } from '@berth/client/library';
import { type Command, Option } from 'commander';
import pMap from 'p-map';
import { instanceLabel, statusLine } from '../output/result-lines.ts';
import { type JsonOption, printJson, printLines, showProgress } from '../output/terminal.ts';
import { parseName } from './arguments.ts';
import { addCommand } from './command.ts';
import { type Advice, advise, showResult } from './output.ts';

const REPORT_CONCURRENCY = 16;

export interface ConfirmOption extends JsonOption {
  readonly confirm?: boolean;
}

export function confirmOption(): Option {
  return new Option('--confirm', 'report the moves as done, on a cell without agents').conflicts('dryRun');
}

export function addConfirm(program: Command): void {
  const examples = ['confirm', 'confirm web', 'confirm --host h2'];
  addCommand(program, 'confirm', 'report starts and moves as done, on a cell without agents', examples)
    .argument('[workload]', 'only this one', parseName)
    .option('--tenant <name>', "only this tenant's", parseName)
    .option('--host <name>', 'only what starts on this host, or moves to it', parseName)
    .clientAction(async (berth, only: string | undefined, options: JsonOption & { host?: string; tenant?: string }) => {
      const { host, tenant } = options;
      const reports: StartReport[] = [];
      for await (const workload of only ? [await berth.workload(only, { tenant })] : berth.workloads({ host, tenant }))
        reports.push(...startReports([workload]).filter(({ provider }) => !host || provider === host));
      if (reports.length === 0) advise('Nothing is starting or moving.', options);
      await confirm(berth, reports, options);
    });
}

/** Prints a result that may start moves. With --confirm, it also reports the moves as done. */
export async function showMoves(berth: Berth, result: Result, options: ConfirmOption, advice?: Advice): Promise<void> {
  const moving = 'The agents complete a move. Without agents, "berth confirm" does.';
  showResult(result, options, options.confirm ? advice : { moving, ...advice });
  if (options.confirm) await confirm(berth, (result.moves ?? []).map(startReportOf), options);
}

export async function confirm(berth: Berth, reports: readonly StartReport[], { json }: JsonOption): Promise<void> {
  let done = 0;
  const send = async (report: StartReport): Promise<Result> => {
    const result = await berth.report(report);
    showProgress(`confirmed ${++done} of ${formatCount(reports.length, 'instance')}`);
    return result;
  };
  const results = await pMap(reports, send, { concurrency: REPORT_CONCURRENCY });
  if (json) return results.forEach(printJson);
  const lines = reports.map((report, index) => {
    const { warnings } = results[index] as Result;
    const subject = instanceLabel(report);
    return warnings
      ? statusLine('ignored', `${subject}: ${warnings.join('; ')}`)
      : statusLine('running', `${subject} on ${report.provider}`);
  });
  printLines(lines);
}
