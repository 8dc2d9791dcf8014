import { counted, type ReasonCode, type Result } from '@berth/contracts';
import { EXIT } from '../failure.ts';
import { resultLines } from '../result-lines.ts';
import { printError, printJson, printLines, readerLeft, showProgress } from '../terminal.ts';
import { type JsonOption, WHERE_TO_LOOK } from './command.ts';

/** What to do next, by a result's reason or else its status. */
export type Advice = Partial<Record<ReasonCode | Result['status'], string>>;

const ADVICE: Advice = {
  'no-match': '"berth providers" and "berth capabilities" show what the cell has.',
  'no-capacity': '"berth providers" shows what is free, and "berth providers add" adds a host.',
  contention: 'Try again.',
  ...WHERE_TO_LOOK,
  'in-use': '"berth drain" moves its instances off.',
  waiting: 'It stays in line. "berth waiting" shows the queue, and "berth release" takes it out.',
};

const EXIT_BY_STATUS: Partial<Record<Result['status'], number>> = {
  invalid: EXIT.badInput,
  refused: EXIT.refused,
  waiting: EXIT.unfinished,
};

/** Prints a result and what to do about it, and sets the exit status. */
export function showResult(result: Result, options: JsonOption, advice: Advice = {}): void {
  const { status, reason, dryRun } = result;
  show(result, options, resultLines);
  const key = status === 'refused' && reason ? reason.code : status;
  if (!dryRun || status === 'refused') advise({ ...ADVICE, ...advice }[key], options);
  process.exitCode ||= EXIT_BY_STATUS[status];
}

export function advise(text: string | undefined, { json }: JsonOption): void {
  if (text && !json) printError(text);
}

export function show<Document>(
  document: Document,
  { json }: JsonOption,
  linesOf: (document: Document) => string[],
): void {
  if (json) printJson(document);
  else printLines(linesOf(document));
}

export interface Listing<Item> {
  readonly linesOf: (items: Item[]) => string[];
  /** What to say when there are none. */
  readonly empty: string;
}

/** JSON is printed as it comes. A table needs all its rows, to know its widths. */
export async function showList<Item>(
  items: AsyncIterable<Item>,
  { json }: JsonOption,
  { linesOf, empty }: Listing<Item>,
): Promise<void> {
  const [read, left] = [[] as Item[], readerLeft()];
  for await (const item of items) {
    if (left.aborted) return;
    if (json) printJson(item);
    else showProgress(`read ${counted(read.push(item), 'row')}`);
  }
  if (read.length > 0) printLines(linesOf(read));
  else advise(empty, { json });
}
