// The Nova baseline for the engine benchmark: Nova's own filter and weigher loop, in one Python process.
//
// These filters run, in this order. Nova's defaults: ComputeFilter, ComputeCapabilitiesFilter (which checks the shape's
// capabilities), ImagePropertiesFilter, ServerGroupAntiAffinityFilter, ServerGroupAffinityFilter. For the aggregates'
// limits: AggregateNumInstancesFilter, AggregateIoOpsFilter. Then all of Nova's weighers run.
//
// Nova has no capacity filter, because it asks Placement first. So the loop gets the hosts with enough capacity, and
// finding them is not timed. It gets all of them, which it needs to find the best; a deployed Nova by default asks for
// only the first 1,000.
import { join } from 'node:path';
import { formatLogTail, startUntilReady } from '../../../../deploy/local/child-process.ts';
import { Rng } from '../../../harness/rng.ts';
import { obtainPython } from '../../../peers/python.ts';
import type { SyntheticDataset } from '../../datasets/synthetic.ts';
import { hostsOf } from './hosts.ts';

const NOVA_VERSION = '34.0.0';
const READY_PREFIX = 'serving ';
const SEED = 1;

export interface Nova {
  readonly version: string;
  /** Chooses and consumes a host for the next random shape. Returns the milliseconds of filtering and weighing. */
  decide(): Promise<number>;
  stop(): Promise<void>;
}

export async function startNova(dataset: SyntheticDataset): Promise<Nova> {
  const python = await obtainPython(`nova-${NOVA_VERSION}`, [`nova==${NOVA_VERSION}`]);
  const server = await startUntilReady({
    name: 'Nova',
    // -B keeps Python's compiled files out of the repository.
    command: [python, '-B', join(import.meta.dirname, 'serve-nova.py')],
    isReadyLine: (line) => line.startsWith(READY_PREFIX),
  });
  const url = server.lines.find((line) => line.startsWith(READY_PREFIX))?.slice(READY_PREFIX.length);

  async function call<Answer>(path: string, body: unknown): Promise<Answer> {
    const response = await fetch(`${url}${path}`, { method: 'POST', body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Nova failed at ${path}: ${text}\n${formatLogTail(server.lines)}`);
    return JSON.parse(text);
  }
  async function stop(): Promise<void> {
    await server.stop();
  }

  try {
    await call('/fleet', { hosts: hostsOf(dataset), aggregates: dataset.aggregates });
  } catch (error) {
    await stop();
    throw error;
  }
  const random = new Rng(SEED);
  return {
    version: NOVA_VERSION,
    decide: () => call<number>('/decisions', random.pick(dataset.shapes)),
    stop,
  };
}
