import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startUntilReady } from '../../deploy/local/child-process.ts';
import { obtainPython } from './python.ts';

export const PLACEMENT_VERSION = '16.0.0';
const READY_PREFIX = 'serving ';

export interface PlacementServer {
  readonly url: string;
  readonly token: string;
  /** Rejects unless Placement accepts the call. */
  call<Answer>(method: 'GET' | 'PUT' | 'POST', path: string, body?: unknown): Promise<Answer>;
}

export interface RunningPlacement extends PlacementServer {
  stop(): Promise<void>;
}

export interface Database {
  /** An SQLAlchemy connection URL. */
  readonly url: string;
  /** The PyPI package of the database driver. SQLite needs none. */
  readonly driver?: string;
}

/** Runs the work against an empty Placement of its own. */
export async function withPlacement<T>(work: (placement: PlacementServer) => Promise<T>): Promise<T> {
  const placement = await servePlacement();
  return work(placement).finally(() => placement.stop());
}

/** Starts a Placement, which creates its tables in the database: by default a temporary SQLite file. */
export async function servePlacement(database?: Database): Promise<RunningPlacement> {
  const drivers = database?.driver ? [database.driver] : [];
  const python = await obtainPython(['placement', PLACEMENT_VERSION, ...drivers].join('-'), [
    `openstack-placement==${PLACEMENT_VERSION}`,
    ...drivers,
  ]);
  const directory = await mkdtemp(join(tmpdir(), 'berth-placement-'));
  const remove = (): Promise<void> => rm(directory, { recursive: true });
  try {
    await writeFile(join(directory, 'placement.conf'), configuration(directory, database));
    const server = await startUntilReady({
      name: 'Placement',
      command: [python, join(import.meta.dirname, 'serve-placement.py')],
      // Placement's answers depend on the order of Python's sets, so a seed replays only with fixed hashes.
      environment: { ...process.env, OS_PLACEMENT_CONFIG_DIR: directory, PYTHONHASHSEED: '0' },
      isReadyLine: (line) => line.startsWith(READY_PREFIX),
    });
    const readyLine = server.lines.find((line) => line.startsWith(READY_PREFIX)) as string;
    return { ...connect(readyLine.slice(READY_PREFIX.length)), stop: () => server.stop().then(remove) };
  } catch (error) {
    await remove();
    throw error;
  }
}

function configuration(directory: string, database?: Database): string {
  return `[DEFAULT]
log_file = ${join(directory, 'placement.log')}
[api]
auth_strategy = noauth2
[placement_database]
connection = ${database?.url ?? `sqlite:///${join(directory, 'placement.sqlite')}`}
sqlite_synchronous = false
sync_on_startup = true
`;
}

export function connect(url: string): PlacementServer {
  const token = 'admin';
  const headers = {
    'X-Auth-Token': token,
    'OpenStack-API-Version': 'placement 1.39',
    'Content-Type': 'application/json',
  };
  return {
    url,
    token,
    async call(method, path, body) {
      // Under `fetch`, receiving a large answer takes longer than Berth needs to give it.
      const sent = request(`${url}${path}`, { method, headers }).end(JSON.stringify(body));
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      const text = Buffer.concat(await response.toArray()).toString();
      const { statusCode = 500 } = response;
      if (statusCode >= 300) throw new Error(`${method} ${path} answered ${statusCode}: ${text}`);
      return JSON.parse(text || 'null');
    },
  };
}
