import { formatCount, type ReasonCode, type Result } from '@berth/api';
import { EXIT, stdoutClosed } from '@berth/base/program';
import { resultLines } from '../output/result-lines.ts';
import { type JsonOption, printError, printJson, printLines, show, showProgress } from '../output/terminal.ts';
import { AMBIGUOUS_NAME_ADVICE, NOT_FOUND_ADVICE, withTenantAdvice } from './command.ts';

/** Suggested next steps, by the reason code of a refusal or by the status of any other result. */
export type Advice = Partial<Record<ReasonCode | Result['status'], string>>;

const ADVICE: Advice = {
  'no-match': '"berth providers" and "berth capabilities" show what the cell has.',
  'no-capacity': '"berth providers" shows what is free, and "berth providers add" adds a host.',
  'over-quota': '"berth tenants" shows its use against its quota and limit.',
  contention: 'Try again.',
  ...NOT_FOUND_ADVICE,
  'in-use': '"berth drain" moves its instances off, or says which it can\'t.',
  waiting: 'It stays in line. "berth waiting" shows the queue, and "berth release" takes it out.',
  booked: '"berth waiting" shows the bookings, and "berth release" cancels one.',
};

const EXIT_BY_STATUS: Partial<Record<Result['status'], number>> = {
  invalid: EXIT.badInput,
  refused: EXIT.refused,
  waiting: EXIT.unfinished,
};

/** Prints a result and a suggested next step, and sets the exit status. */
export function showResult(result: Result, options: JsonOption, advice: Advice = {}): void {
  const { status, reason, dryRun } = result;
  show(result, options, resultLines);
  const key = status === 'refused' && reason ? reason.code : status;
  if (!dryRun || status === 'refused') advise(adviceOnName(result) ?? { ...ADVICE, ...advice }[key], options);
  process.exitCode ||= EXIT_BY_STATUS[status];
}

function adviceOnName({ workload, reason }: Result): string | undefined {
  if (reason?.code === 'unknown-workload') return withTenantAdvice(NOT_FOUND_ADVICE[reason.code], workload);
  return reason?.message.startsWith('several tenants have a workload') ? AMBIGUOUS_NAME_ADVICE : undefined;
}

export function advise(text: string | undefined, { json }: JsonOption): void {
  if (text && !json) printError(text);
}

/** Prints JSON as the items arrive. A table is printed at the end, because its column widths depend on every row. */
export async function showList<Item>(
  items: AsyncIterable<Item>,
  { json }: JsonOption,
  linesOf: (items: Item[]) => string[],
  whenEmpty: string,
): Promise<void> {
  const rows: Item[] = [];
  for await (const item of items) {
    if (stdoutClosed.aborted) return;
    if (json) printJson(item);
    else showProgress(`read ${formatCount(rows.push(item), 'row')}`);
  }
  if (rows.length > 0) printLines(linesOf(rows));
  else advise(whenEmpty, { json });
}
