import { accessSync, constants, existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { canonicalJson, describeIssues, stringifyJson } from '@berth/api';
import { object } from '@berth/api/fields';
import { type Context, FatalError } from '@berth/base';
import { parseMessages } from '@berth/base/files';
import { readNames } from '@berth/compute-reporter';
import { z } from 'zod';
import {
  type AssignedInstance,
  type Driver,
  type Label,
  LOCAL_STATES,
  type LocalInstance,
  labelSchema,
  localNameOf,
  type StopOptions,
  tick,
} from '../driver/driver.ts';
import { readJsonFile, writeJsonFile } from '../system/json-file.ts';
import { runProgram } from '../system/run-program.ts';

const LIST_INTERVAL_MS = 5000;
/** For `list`, and for `stop` beyond its grace. */
const SHORT_TIMEOUT_MS = 120_000;
/** A disk wipe takes hours. */
const LONG_TIMEOUT_MS = 24 * 3_600_000;

const listed = object({
  uid: z.string(),
  state: z.enum(LOCAL_STATES).exclude(['moved']).default('running'),
  exitCode: z.int().optional(),
  message: z.string().optional(),
});

/** `isInterrupted` is set during a start and from a stop on, when an end that `list` shows isn't the instance's own. */
const recordSchema = z.object({ label: labelSchema, isInterrupted: z.boolean() });
type HookRecord = z.output<typeof recordSchema>;

export interface HooksOptions {
  readonly host: string;
  /** An absolute path to the operator's programs. */
  readonly programs: string;
  /** Where the labels are kept, so that the programs need to remember only each instance's `uid`. */
  readonly folder: string;
}

/** Returns the names of the programs in the folder, and throws unless all that are needed are there and executable. */
export function findHooks(programs: string): Set<string> {
  const optional = ['move', 'resize', 'clean'].filter((name) => existsSync(`${programs}/${name}`));
  const names = new Set(['start', 'stop', 'list', ...optional]);
  try {
    for (const name of names) accessSync(`${programs}/${name}`, constants.X_OK);
  } catch (error) {
    throw new FatalError(`--hooks must be a folder with executable start, stop and list: ${(error as Error).message}`);
  }
  return names;
}

/** Leaves the work to the operator's programs, each of which reads one JSON object. */
export class HooksDriver implements Driver {
  readonly #options: HooksOptions;
  readonly #canResize: boolean;
  readonly move: Driver['move'];
  readonly clean: Driver['clean'];

  constructor(options: HooksOptions, hooks: ReadonlySet<string>) {
    this.#options = options;
    this.#canResize = hooks.has('resize');
    if (hooks.has('move')) this.move = (instance, from, context) => this.#bringUp('move', instance, { from }, context);
    if (hooks.has('clean')) this.clean = async (claim, context) => void (await this.#run('clean', { claim }, context));
  }

  async list(context: Context): Promise<LocalInstance[]> {
    const files = (await readNames(this.#options.folder)).filter((name) => name.endsWith('.json'));
    const records = await Promise.all(
      files.map((name) => readJsonFile(`${this.#options.folder}/${name}`, recordSchema)),
    );
    if (records.length === 0) return [];
    const printed = parseMessages(await this.#run('list', {}, context, SHORT_TIMEOUT_MS), 'the output of list');
    const entries = new Map(
      printed.map(({ value, where }) => {
        const { data, error } = listed.safeParse(value);
        if (error) throw new Error(`${where}: ${describeIssues(error).message}`);
        return [data.uid, data];
      }),
    );
    return records
      .filter((record) => record !== undefined)
      .map(({ label, isInterrupted }) => {
        const { uid: _, ...entry } = entries.get(label.uid) ?? { uid: '', state: 'stopped' as const };
        const hasEnded = entry.state === 'finished' || entry.state === 'failed';
        if (hasEnded && isInterrupted) return { label, state: 'stopped' };
        return { label, ...entry, ...(isInterrupted && entry.state === 'running' && { needsUpdate: true }) };
      });
  }

  watch(onChange: () => void, context: Context): Promise<void> {
    return tick(LIST_INTERVAL_MS, onChange, context);
  }

  start(instance: AssignedInstance, context: Context): Promise<void> {
    return this.#bringUp('start', instance, {}, context);
  }

  async update(current: Label, { label, spec }: AssignedInstance, context: Context): Promise<boolean> {
    if (canonicalJson(current.allocations) !== canonicalJson(label.allocations)) {
      if (!this.#canResize) return false;
      await this.#run('resize', { ...inputOf(label), spec, before: current.allocations }, context);
    }
    await this.#write({ label, isInterrupted: false });
    return true;
  }

  async stop(label: Label, { graceMs, keepData }: StopOptions, context: Context): Promise<void> {
    if (!existsSync(this.#fileOf(label))) return;
    await this.#write({ label, isInterrupted: true });
    const input = { ...inputOf(label), graceSeconds: Math.ceil(graceMs / 1000), keepData };
    await this.#run('stop', input, context, graceMs + SHORT_TIMEOUT_MS);
    if (!keepData) await rm(this.#fileOf(label));
  }

  async #bringUp(hook: string, { label, ...given }: AssignedInstance, more: object, context: Context): Promise<void> {
    await this.#write({ label, isInterrupted: true });
    await this.#run(hook, { ...inputOf(label), ...given, ...more }, context);
    await this.#write({ label, isInterrupted: false });
  }

  #run(hook: string, fields: object, { signal }: Context, timeoutMs = LONG_TIMEOUT_MS): Promise<string> {
    const input = `${stringifyJson({ ...fields, host: this.#options.host })}\n`;
    return runProgram(`${this.#options.programs}/${hook}`, [], { input, signal, timeoutMs });
  }

  /** What the programs start may outlast this machine's power, so its label must too. */
  #write(record: HookRecord): Promise<void> {
    return writeJsonFile(this.#fileOf(record.label), record, true);
  }

  #fileOf({ uid }: Label): string {
    return `${this.#options.folder}/${uid}.json`;
  }
}

function inputOf(label: Label): object {
  const { cell: _, ...fields } = label;
  return { ...fields, name: localNameOf(label) };
}
