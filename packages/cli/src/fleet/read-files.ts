import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { FileError, parseMessages, readTextFile } from '@berth/base/files';
import { DesiredFleet } from './desired-fleet.ts';
import { addHostSheet, hasSheetHeader } from './read-sheet.ts';

const SHEET = /\.[ct]sv$/i;
const MESSAGES = /\.(ya?ml|jsonl?|ndjson)$/i;
/** Hidden files, and the lock files of spreadsheets. */
const IGNORED = /^(\.|~\$)/;

export interface FleetFiles {
  readonly desired: DesiredFleet;
  /** Those that define nothing. */
  readonly emptyFiles: string[];
  /** Some file could not be read at all, so what the others refer to may be missing. */
  isIncomplete: boolean;
}

export async function readFleetFiles(paths: readonly string[]): Promise<FleetFiles> {
  const files: FleetFiles = { desired: new DesiredFleet(), emptyFiles: [], isIncomplete: false };
  const fail = (error: unknown): [] => {
    if (!(error instanceof FileError)) throw error;
    files.desired.errors.push({ where: error.where, message: error.problem });
    files.isIncomplete = true;
    return [];
  };
  const found: string[] = [];
  for (const path of paths) found.push(...(await filesAt(path).catch(fail)));
  for (const path of new Map(found.map((each) => [resolve(each), each])).values())
    await readTextFile(path)
      .then(({ text, file }) => addFleetFile(text, file, files))
      .catch(fail);
  return files;
}

/** A file that its name says nothing about, such as standard input, is a sheet if it has a header and no message. */
export function addFleetFile(text: string, file: string, { desired, emptyFiles }: FleetFiles): void {
  if (!text.trim()) throw new FileError(file, 'it is empty, as after a failed export; write [] if it is meant to be');
  const isSheet = SHEET.test(file) || (!MESSAGES.test(file) && !/\btype["']?\s*:/.test(text) && hasSheetHeader(text));
  const messages = isSheet ? [] : parseMessages(text, file);
  for (const message of messages) desired.add(message);
  if ((isSheet ? addHostSheet(text, file, desired) : messages.length) === 0) emptyFiles.push(file);
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const files = await filesIn(path).catch((error: Error) => {
    throw new FileError(path, `can't be read: ${error.message}`);
  });
  if (files.length === 0) throw new FileError(path, 'this folder has no YAML, JSON or CSV files');
  return files.sort();
}

async function filesIn(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (IGNORED.test(name)) continue;
    if ((await stat(path)).isDirectory()) files.push(...(await filesIn(path)));
    else if (SHEET.test(name) || MESSAGES.test(name)) files.push(path);
  }
  return files;
}
