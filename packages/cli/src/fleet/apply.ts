import { randomUUID } from 'node:crypto';
import { formatCount, formatList, type Result } from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import {
  failWith,
  type JsonOption,
  print,
  printError,
  printJson,
  printLines,
  showProgress,
} from '../output/terminal.ts';
import { copyOfCell } from './cell-copy.ts';
import type { PlanOptions } from './planned-change.ts';
import { commandsOf, type Preview, previewChanges } from './preview.ts';
import { describeRemark, previewDocument, previewLines, summaryOf } from './preview-lines.ts';
import { readFleetFiles } from './read-files.ts';
import { fleetYaml, hostSheet } from './write-files.ts';

/** `berth diff` lists them all. */
const MAX_CHANGES_SHOWN = 200;

export interface ApplyOptions extends PlanOptions, JsonOption {
  readonly force?: boolean;
}

export async function diff(berth: Berth, paths: readonly string[], options: ApplyOptions): Promise<void> {
  const preview = await previewFiles(berth, paths, options);
  if (!preview) return;
  if (options.json) printJson(previewDocument(preview));
  else printLines([...previewLines(preview, Number.POSITIVE_INFINITY), summaryOf(preview, false)]);
  if (preview.changes.length > 0) process.exitCode = preview.harms.length > 0 ? EXIT.refused : EXIT.unfinished;
}

export async function apply(berth: Berth, paths: readonly string[], options: ApplyOptions): Promise<void> {
  const preview = await previewFiles(berth, paths, options);
  if (!preview) return;
  const isHeldBack = preview.harms.length > 0 && !options.force;
  const result = isHeldBack ? undefined : await send(berth, preview, options);
  const isApplied = !isHeldBack && !result?.reason;
  if (options.json) printJson({ applied: isApplied, ...previewDocument(preview), result });
  else if (!result?.reason) printLines(previewLines(preview, MAX_CHANGES_SHOWN));
  if (isHeldBack) failWith(EXIT.refused, 'Nothing has changed, because of that harm. --force applies it anyway.');
  else if (result?.reason) failWith(EXIT.refused, `The cell refused it: ${describeRemark(result.reason)}`);
  else if (!options.json) {
    // The cell may have changed since it was copied.
    for (const message of result?.warnings ?? []) if (message.includes(': skipped, as ')) printError(message);
    print(summaryOf(preview, true));
  }
}

/** Returns the last result, if there is anything to send. */
async function send(berth: Berth, preview: Preview, options: ApplyOptions): Promise<Result | undefined> {
  const commands = commandsOf(preview, options, randomUUID());
  let result: Result | undefined;
  for (const [index, command] of commands.entries()) {
    showProgress(`sending part ${index + 1} of ${commands.length}`);
    result = await berth.command(command);
    if (result.reason) break;
  }
  return result;
}

/** Prints the errors instead, if there are any. */
async function previewFiles(
  berth: Berth,
  paths: readonly string[],
  options: ApplyOptions,
): Promise<Preview | undefined> {
  showProgress('reading the files');
  const files = await readFleetFiles(paths);
  for (const file of files.emptyFiles) printError(`${file}: it defines nothing`);
  const errors = [...files.desired.errors];
  let preview: Preview | undefined;
  showProgress('reading the cell');
  try {
    if (!files.isIncomplete) preview = previewChanges(files, await copyOfCell(berth.records()), options);
    for (const error of preview?.errors ?? []) errors.push(error);
  } finally {
    // Those in the files show even if the cell can't be reached.
    const { compare } = new Intl.Collator('en', { numeric: true });
    errors.sort((one, other) => compare(one.where ?? '', other.where ?? ''));
    for (const error of errors) printError(describeRemark(error));
  }
  if (errors.length === 0) return preview;
  if (options.json) printJson({ errors });
  if (errors.some(({ message }) => message.includes('belongs to the owner')))
    printError("Give that owner's name in --owner, or take it over with --adopt.");
  failWith(EXIT.badInput, `${formatCount(errors.length, 'error')}; nothing has changed.`);
  return undefined;
}

export async function exportFleet(berth: Berth, format: 'yaml' | 'csv'): Promise<void> {
  const { fleet } = (await copyOfCell(berth.records({ workloads: false }))).state;
  const { text, withoutSizes } = format === 'csv' ? hostSheet(fleet) : { text: fleetYaml(fleet), withoutSizes: [] };
  process.stdout.write(text);
  if (withoutSizes.length > 0)
    printError(`No row can describe ${formatList(withoutSizes)}, so the sizes are left out. --format yaml has them.`);
}
