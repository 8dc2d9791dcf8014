import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { cached } from '../../deploy/local/cache.ts';
import { startUntilReady } from '../../deploy/local/tethered-process.ts';

export const PLACEMENT_VERSION = '16.0.0';
const INSTALL_TIMEOUT_MS = 600_000;
const ANNOUNCEMENT = 'serving ';

export interface PlacementServer {
  readonly url: string;
  readonly token: string;
  /** Rejects unless Placement accepts the call. */
  call<Answer>(method: 'GET' | 'PUT' | 'POST', path: string, body?: unknown): Promise<Answer>;
}

/** Runs the work against an empty Placement of its own. */
export async function withPlacement<T>(work: (placement: PlacementServer) => Promise<T>): Promise<T> {
  const environment = await cached(`placement-${PLACEMENT_VERSION}`, install);
  const directory = await mkdtemp(join(tmpdir(), 'berth-placement-'));
  try {
    await writeFile(join(directory, 'placement.conf'), configuration(directory));
    const server = await startUntilReady({
      name: 'Placement',
      command: [join(environment, 'bin', 'python'), join(import.meta.dirname, 'serve-placement.py')],
      // Placement's answers depend on the order of Python's sets, so a seed replays only with fixed hashes.
      environment: { ...process.env, OS_PLACEMENT_CONFIG_DIR: directory, PYTHONHASHSEED: '0' },
      announcesReady: (line) => line.startsWith(ANNOUNCEMENT),
    });
    const announced = server.lines.find((line) => line.startsWith(ANNOUNCEMENT)) as string;
    return await work(connect(announced.slice(ANNOUNCEMENT.length))).finally(() => server.stop());
  } finally {
    await rm(directory, { recursive: true });
  }
}

async function install(directory: string): Promise<void> {
  const run = execa({ timeout: INSTALL_TIMEOUT_MS });
  await run`python3 -m venv ${directory}`;
  await run`${join(directory, 'bin', 'pip')} install --quiet openstack-placement==${PLACEMENT_VERSION}`;
}

function configuration(directory: string): string {
  return `[DEFAULT]
log_file = ${join(directory, 'placement.log')}
[api]
auth_strategy = noauth2
[placement_database]
connection = sqlite:///${join(directory, 'placement.sqlite')}
sqlite_synchronous = false
sync_on_startup = true
`;
}

function connect(url: string): PlacementServer {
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
      const response = await fetch(`${url}${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
      return JSON.parse(text || 'null');
    },
  };
}
