// Each job has a supervisor, which keeps its output and its exit status whether or not the agent is running. It is a
// fixed shell script, because that starts in a millisecond and takes a megabyte.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { FatalError } from '@berth/base';
import { runProgram } from '../system/run-program.ts';

/** The log, and the one before it, have up to this size each. */
const LOG_BYTES = 4 * 2 ** 20;

// It waits for a line from the agent, so a job never runs before its record is written. With the status it notes a
// SIGTERM of its own, because a job that is stopped with it, by the agent or by a shutdown, has not finished. The pipe
// is made writable so that the job's user can open /dev/stdout.
const SCRIPT = `
read -r _ && cd "$WORK" || exit
trap : TERM
{
  trap 'signalled=" signalled"' TERM
  chmod o+w /proc/self/fd/1
  (echo 0 2>&- >/proc/self/oom_score_adj; echo 0 >"$JOIN_1" && echo 0 >"$JOIN_2" && exec "$@") </dev/null
  echo "$?$signalled" >"$STATUS"
} 2>&1 | {
  trap '' TERM
  exec split -b ${LOG_BYTES} --filter='[ ! -e "$LOG" ] || mv -f "$LOG" "$LOG.1"; cat >"$LOG" || cat >/dev/null'
}`;

export interface User {
  readonly uid: number;
  readonly gid: number;
}

export interface Job {
  readonly command: readonly string[];
  /** The names are known to be plain words. */
  readonly environment: Readonly<Record<string, string>>;
  /** Undefined for the agent's own. */
  readonly user: User | undefined;
  readonly workFolder: string;
  readonly logFile: string;
  readonly statusFile: string;
  readonly cgroupFiles: readonly [string, string] | undefined;
}

/** The supervisor leads a new session, and runs the job once a line is written to it. */
export async function spawnSupervisor(job: Job): Promise<ChildProcess> {
  const { command, environment, user, cgroupFiles: [first, second] = ['/dev/null', '/dev/null'] } = job;
  // No shell parses the caller's words, and no privileged program runs with the caller's variables. They travel under
  // numbered names, and `env` puts each in its place, as one argument, after the privileges are dropped.
  const words = [...Object.entries(environment).map(([name, value]) => `${name}=${value}`), ...command];
  const template = words.map((_, index) => `"\${WORD_${index}}"`).join(' ');
  const launch = ['setpriv', ...privilegeFlagsOf(user), 'env', '-i', '-S', template];
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'berth-supervisor', ...launch], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {
      ...Object.fromEntries(words.map((word, index) => [`WORD_${index}`, word])),
      // A relative folder in PATH would be the job's own, and the supervisor may be root.
      PATH: process.env.PATH?.split(':')
        .filter((folder) => folder.startsWith('/'))
        .join(':'),
      WORK: job.workFolder,
      LOG: job.logFile,
      STATUS: job.statusFile,
      JOIN_1: first,
      JOIN_2: second,
    },
  });
  await once(child, 'spawn');
  // A supervisor that has been killed shows in the next list.
  child.stdin?.on('error', () => undefined);
  child.unref();
  return child;
}

function privilegeFlagsOf(user: User | undefined): string[] {
  const asUser = user ? [`--reuid=${user.uid}`, `--regid=${user.gid}`, '--init-groups', '--inh-caps=-all'] : [];
  return ['--no-new-privs', ...asUser];
}

export function canEnter(user: User | undefined, folder: string): Promise<boolean> {
  return runProgram('setpriv', [...privilegeFlagsOf(user), 'test', '-x', folder]).then(
    () => true,
    () => false,
  );
}

/** The user that jobs run as: by default `nobody` if the agent is root, and otherwise the agent's own. */
export async function lookUpUser(name: string | undefined): Promise<User | undefined> {
  await Promise.all([runProgram('setpriv', ['--version']), runProgram('env', ['-S', 'split --version'])]).catch(
    ({ message }: Error) => {
      throw new FatalError(`the process driver needs util-linux and GNU coreutils 8.30 or later: ${message}`);
    },
  );
  const isRoot = process.getuid?.() === 0;
  if (name === undefined && !isRoot) return undefined;
  const idOf = (flag: string): Promise<number> =>
    runProgram('id', [flag, '--', name ?? 'nobody']).then(Number, ({ message }: Error) => {
      throw new FatalError(`--user: ${message}`);
    });
  const [uid, gid] = await Promise.all([idOf('-u'), idOf('-g')]);
  if (uid === 0 || gid === 0)
    throw new FatalError('--user must be an unprivileged user, since every caller acts as it');
  if (isRoot) return { uid, gid };
  if (uid === process.getuid?.()) return undefined;
  throw new FatalError('--user needs the agent to run as root');
}
