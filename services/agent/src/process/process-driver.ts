import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, chown, constants, mkdir, rm, symlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import { canonicalJson, quote } from '@berth/api';
import { object } from '@berth/api/fields';
import { type Context, Notifier } from '@berth/base';
import { allocatedHardware, readNames, readText } from '@berth/compute-reporter';
import { z } from 'zod';
import {
  type AssignedInstance,
  type Driver,
  type Label,
  type LocalInstance,
  labelSchema,
  localNameOf,
  parseSpec,
  type StopOptions,
  tick,
} from '../driver/driver.ts';
import { FOLDER_MODE, readJsonFile, writeJsonFile } from '../system/json-file.ts';
import {
  identify,
  isAlive,
  isOfThisBoot,
  processIdentity,
  sendSignal,
  sessionOf,
  terminate,
} from '../system/processes.ts';
import { runProgram } from '../system/run-program.ts';
import * as cgroups from './cgroups.ts';
import { variablesOf } from './environment.ts';
import { JobLogs } from './job-logs.ts';
import { spawnSupervisor, type User } from './supervisor.ts';

/** The end of a job that an earlier run of the agent started is noticed within this time. */
const CHECK_INTERVAL_MS = 2000;
const MAX_STOP_POLL_MS = 100;
const KILL_TIMEOUT_MS = 30_000;

const word = z.string().regex(/^[^\0]*$/, 'must hold no NUL character');
const specSchema = object({
  command: z
    .array(word, 'must be a list of a program and its arguments')
    .refine(([program = '']) => /^[^=]+$/.test(program), 'must begin with a program, whose name has no ='),
  env: z.record(z.string().regex(/^[A-Z_]\w*$/i, "is no variable's name"), word).optional(),
});

const recordSchema = z.object({
  label: labelSchema,
  supervisor: processIdentity,
  cgroup: cgroups.cgroupSchema.optional(),
});
type JobRecord = z.output<typeof recordSchema>;

export interface ProcessOptions {
  /** An absolute path, for the jobs' records, working folders and logs. */
  readonly folder: string;
  readonly user: User | undefined;
  /** Undefined if no limits can be set. */
  readonly parentCgroup: cgroups.Cgroup | undefined;
}

/** Runs each instance as a command, under a supervisor that outlasts the agent. */
export class ProcessDriver implements Driver {
  readonly #options: ProcessOptions;
  readonly #logs: JobLogs;
  /** Only this object writes records while it is in use, so each is read once. */
  readonly #records = new Map<string, JobRecord>();
  #onChange: (() => void) | undefined;

  constructor(options: ProcessOptions) {
    this.#options = options;
    this.#logs = new JobLogs(`${options.folder}/logs`);
  }

  async list(): Promise<LocalInstance[]> {
    return Promise.all((await this.#allRecords()).map((record) => this.#describe(record)));
  }

  watch(onChange: () => void, context: Context): Promise<void> {
    this.#onChange = onChange;
    return tick(CHECK_INTERVAL_MS, () => this.#records.size > 0 && onChange(), context);
  }

  async start(instance: AssignedInstance, context: Context): Promise<void> {
    const { label } = instance;
    const { user, parentCgroup } = this.#options;
    const { command, env } = parseSpec(specSchema, instance.spec, 'process');
    const [workFolder, statusFile] = [this.#pathOf(label.uid, 'work'), this.#pathOf(label.uid, 'status')];
    const environment = { PATH: process.env.PATH ?? '', HOME: workFolder, ...env, ...(await variablesOf(instance)) };
    await requireProgram(String(command[0]), environment.PATH, workFolder);

    await this.stop(label, { graceMs: 0, keepData: true }, context);
    await Promise.all([rm(statusFile, { force: true }), this.#logs.begin(label)]);
    await rm(this.#pathOf(label.uid, 'stopped'), { force: true });
    const cgroup =
      parentCgroup && cgroups.childOf(parentCgroup, `${localNameOf(label)}-${randomBytes(4).toString('hex')}`);
    const logFile = this.#logs.fileOf(label);
    const cgroupFiles = cgroup && cgroups.joinFilesOf(cgroup);
    const child = await spawnSupervisor({ command, environment, user, workFolder, logFile, statusFile, cgroupFiles });
    try {
      child.on('exit', () => this.#onChange?.());
      await this.#write({ label, supervisor: identify(Number(child.pid)), cgroup });
      await mkdir(workFolder, { recursive: true, mode: FOLDER_MODE });
      if (user) await chown(workFolder, user.uid, user.gid);
      if (cgroup) await cgroups.createCgroup(cgroup, allocatedHardware(label.host, label.allocations).totals);
      if (parentCgroup) await cgroups.moveSupervisor(parentCgroup, Number(child.pid));
      child.stdin?.write('\n');
    } finally {
      child.stdin?.end();
    }
    context.logger.info({ claim: label.claim, file: logFile }, 'writing its output');
  }

  /** A process can't be given other GPUs. */
  async update(current: Label, { label }: AssignedInstance): Promise<boolean> {
    const record = await this.#recordOf(label.uid);
    const before = allocatedHardware(current.host, current.allocations);
    const after = allocatedHardware(label.host, label.allocations);
    if (!record || canonicalJson(before.gpus) !== canonicalJson(after.gpus)) return false;
    if (record.cgroup && !(await cgroups.setLimits(record.cgroup, after.totals))) return false;
    await this.#write({ ...record, label });
    return true;
  }

  async stop({ uid }: Label, { graceMs, keepData }: StopOptions, context: Context): Promise<void> {
    const record = await this.#recordOf(uid);
    // A link takes no block of a full disk. The watchdog's stop must show too, so this is not in the record.
    if (record && (await this.#describe(record)).state === 'running')
      await symlink('.', this.#pathOf(uid, 'stopped')).catch(() => undefined);
    if (record) await endProcesses(record, graceMs, context);
    if (record?.cgroup) await cgroups.removeCgroup(record.cgroup);
    if (keepData) return;
    // Unlike Node's `rm`, this can't be led elsewhere by a link that another job puts there meanwhile.
    await runProgram('rm', ['-rf', '--one-file-system', this.#pathOf(uid, 'work')]);
    await rm(this.#pathOf(uid, ''), { recursive: true, force: true });
    this.#records.delete(uid);
    await this.#logs.prune([...this.#records.values()].map(({ label }) => label));
  }

  async #describe(record: JobRecord): Promise<LocalInstance> {
    const { label, supervisor, cgroup } = record;
    // The status is written before the supervisor ends, so it is read after.
    const isRunning = isAlive(supervisor) || (await processesOf(record)).length > 0;
    const [status, signalled] = (await readText(this.#pathOf(label.uid, 'status'))).split(' ');
    // A job that has the agent's user can signal its supervisor too, as with `kill 0`.
    const wasStopped = signalled && (!isOfThisBoot(supervisor) || existsSync(this.#pathOf(label.uid, 'stopped')));
    if (!status || wasStopped) return { label, state: isRunning ? 'running' : 'stopped' };
    if (status === '0') return { label, state: 'finished', exitCode: 0 };
    const { MEMORY_MB } = allocatedHardware(label.host, label.allocations).totals;
    const lacksMemory = cgroup && MEMORY_MB && (await cgroups.ranOutOfMemory(cgroup));
    const message = lacksMemory
      ? `it needed more than its ${MEMORY_MB} MB of memory`
      : await this.#logs.lastWords(label);
    return { label, state: 'finished', exitCode: Number(status), message: message || undefined };
  }

  async #allRecords(): Promise<JobRecord[]> {
    const uids = await readNames(`${this.#options.folder}/jobs`);
    for (const uid of this.#records.keys()) if (!uids.includes(uid)) this.#records.delete(uid);
    return (await Promise.all(uids.map((uid) => this.#recordOf(uid)))).filter((record) => record !== undefined);
  }

  async #recordOf(uid: string): Promise<JobRecord | undefined> {
    const record = this.#records.get(uid) ?? (await readJsonFile(this.#pathOf(uid, 'job.json'), recordSchema));
    if (record && !this.#records.has(uid)) this.#records.set(uid, record);
    return record;
  }

  async #write(record: JobRecord): Promise<void> {
    await writeJsonFile(this.#pathOf(record.label.uid, 'job.json'), record);
    this.#records.set(record.label.uid, record);
  }

  #pathOf(uid: string, file: string): string {
    return `${this.#options.folder}/jobs/${uid}/${file}`;
  }
}

/** A missing program is this host's failure, so that another is tried, and not the job's own end. */
async function requireProgram(program: string, path: string, workFolder: string): Promise<void> {
  const folders = program.includes('/') ? [''] : path.split(':');
  await Promise.any(folders.map((folder) => access(resolve(workFolder, folder, program), constants.X_OK))).catch(() => {
    throw new Error(`there is no program ${quote(program)}`);
  });
}

/**
 * A process can leave its session, but not its cgroup. Once the supervisor has gone, the session may be a stranger's.
 */
async function processesOf({ supervisor, cgroup }: JobRecord): Promise<number[]> {
  const session = cgroup && !isAlive(supervisor) ? [] : sessionOf(supervisor);
  return [...new Set([...session, ...(cgroup ? await cgroups.processesIn(cgroup) : [])])];
}

async function endProcesses(record: JobRecord, graceMs: number, { clock, signal }: Context): Promise<void> {
  let left = await processesOf(record);
  // The supervisor must know of the stop before it sees the job end.
  terminate(left, record.supervisor);
  const since = performance.now();
  for (let pause = 2; left.length > 0; pause = Math.min(2 * pause, MAX_STOP_POLL_MS)) {
    const waited = performance.now() - since;
    if (waited > graceMs + KILL_TIMEOUT_MS) throw new Error(`process ${left[0]} doesn't end, even after SIGKILL`);
    if (waited >= graceMs) for (const pid of left) sendSignal(pid, 'SIGKILL');
    await new Notifier(clock).wait(signal, pause);
    signal.throwIfAborted();
    left = await processesOf(record);
  }
}
