import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parseJson, stringifyJson } from '@berth/api';
import { readText } from '@berth/compute-reporter';
import type { z } from 'zod';

/** Others may pass through the agent's folders, as a job must to reach its own, but can't list them. */
export const FOLDER_MODE = 0o711;

/** Undefined if the file is missing, or empty as after a power cut. */
export async function readJsonFile<Value>(path: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
  const text = await readText(path);
  try {
    return text === '' ? undefined : schema.parse(parseJson(text));
  } catch (cause) {
    throw new Error(`${path} is not as the agent wrote it`, { cause });
  }
}

/** A reader sees the old content or the new. With `flush`, it survives a power cut. */
export async function writeJsonFile(path: string, value: unknown, flush = false): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: FOLDER_MODE });
  await writeFile(`${path}.new`, String(stringifyJson(value)), { mode: 0o600, flush });
  await rename(`${path}.new`, path);
}
