// A private PostgreSQL server on loopback. Its files are deleted when it stops.
import { randomUUID } from 'node:crypto';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { startUntilReady } from '../../../../deploy/local/child-process.ts';
import { freePort, LOOPBACK } from '../../../../deploy/local/loopback.ts';
import { installFromConda, obtainProgram } from '../../../../deploy/local/programs.ts';

const USER = 'postgres';
const NOBODY = 65534;
const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];

/** Commits stay durable, as Berth's do. */
const SETTINGS = {
  listen_addresses: LOOPBACK,
  unix_socket_directories: '',
  // The whole fleet and every sort fit in memory, and the query planner assumes so.
  shared_buffers: '1GB',
  work_mem: '64MB',
  random_page_cost: '1.1',
  // Compiling a query this short costs more than it saves.
  jit: 'off',
  // Readiness is detected from an English log line.
  lc_messages: 'C',
};

export interface Postgresql {
  readonly version: string;
  readonly url: string;
  /** Runs a psql script and returns the selected rows. */
  run(script: string): Promise<string[][]>;
  stop(): Promise<void>;
}

interface Installation {
  /** The directory of the PostgreSQL executables. */
  readonly programs: string;
  /** The command prefix that runs a server program as the right user. */
  readonly asUser: readonly string[];
}

export async function startPostgresql(): Promise<Postgresql> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-postgresql-'));
  const remove = (): Promise<void> => rm(directory, { recursive: true });
  try {
    const [data, passwordFile] = [join(directory, 'data'), join(directory, 'password')];
    const [password, port] = [randomUUID(), await freePort()];
    await writeFile(passwordFile, password);
    const { programs, asUser } = await prepareInstallation(directory);
    const commandOf = (name: string): string[] => [...asUser, join(programs, name)];
    const access = ['--username', USER, '--pwfile', passwordFile, '--auth', 'scram-sha-256'];
    const initdb = [...commandOf('initdb'), '-D', data, '--no-sync', '--no-locale', '-E', 'UTF8', ...access];
    await execa({ cwd: directory })`${initdb}`;
    const settings = Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
    const { stdout } = await execa`${join(programs, 'postgres')} --version`;
    const server = await startUntilReady({
      name: 'PostgreSQL',
      command: [...commandOf('postgres'), '-D', data, ...settings],
      isReadyLine: (line) => line.includes('ready to accept connections'),
    });
    const address = `${LOOPBACK}:${port}/postgres`;
    return {
      version: /\d[\d.]*/.exec(stdout)?.[0] ?? stdout,
      url: `postgresql://${USER}:${password}@${address}`,
      run: (script) => runScript(join(programs, 'psql'), `postgresql://${USER}@${address}`, password, script),
      // On SIGTERM, PostgreSQL would wait for its clients to disconnect.
      stop: () => server.stop('SIGINT').then(remove),
    };
  } catch (error) {
    await remove();
    throw error;
  }
}

/** PostgreSQL refuses to run as root, so under root it runs as the user `nobody`, who is given the directory. */
async function prepareInstallation(directory: string): Promise<Installation> {
  const postgres = await realpath(await obtainProgram('postgres'));
  if (process.getuid?.() !== 0) return { programs: dirname(postgres), asUser: [] };
  await execa`chown -R ${NOBODY}:${NOBODY} ${directory}`;
  const { failed } = await execa({ reject: false })`${AS_NOBODY} test -x ${postgres}`;
  if (!failed) return { programs: dirname(postgres), asUser: AS_NOBODY };
  // Other users can't read root's cache, and a conda environment can't be relocated, so install it again.
  await installFromConda('postgresql', join(directory, 'conda'));
  return { programs: join(directory, 'conda', 'bin'), asUser: AS_NOBODY };
}

async function runScript(psql: string, url: string, password: string, script: string): Promise<string[][]> {
  const options = ['--no-psqlrc', '--quiet', '--tuples-only', '--no-align', '--set', 'ON_ERROR_STOP=1'];
  const { stdout } = await execa(psql, [...options, url], {
    input: script,
    env: { PGPASSWORD: password },
    lines: true,
  });
  return stdout.map((line) => line.split('|'));
}
