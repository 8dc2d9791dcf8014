// Nova's side of the engine measure: its own filter and weigher loop, in one Python process.
//
// These filters run, in this order. Nova's defaults: ComputeFilter, ComputeCapabilitiesFilter (which checks
// the shape's capabilities), ImagePropertiesFilter, ServerGroupAntiAffinityFilter, ServerGroupAffinityFilter.
// For the aggregates' limits: AggregateNumInstancesFilter, AggregateIoOpsFilter. Then all its weighers.
//
// Nova has no filter for capacity: it asks Placement first. So the loop is handed the hosts that have room,
// and finding those is not timed. It gets all of them, as it must to find the best; a deployed Nova by default
// asks for only the first 1,000.
import { join } from 'node:path';
import { quoteLog, startUntilReady } from '../../../../deploy/local/tethered-process.ts';
import { Dice } from '../../../peers/dice.ts';
import { obtainPython } from '../../../peers/python.ts';
import type { Work } from '../work.ts';
import { hostsOf } from './hosts.ts';

const NOVA_VERSION = '34.0.0';
const ANNOUNCEMENT = 'serving ';
const SEED = 1;

export interface Nova {
  readonly version: string;
  /** Chooses and consumes a host for the next random shape. Gives the milliseconds of filtering and weighing. */
  decide(): Promise<number>;
  stop(): Promise<void>;
}

export async function startNova(work: Work): Promise<Nova> {
  const python = await obtainPython(`nova-${NOVA_VERSION}`, [`nova==${NOVA_VERSION}`]);
  const server = await startUntilReady({
    name: 'Nova',
    // -B keeps Python's compiled files out of the repository.
    command: [python, '-B', join(import.meta.dirname, 'serve-nova.py')],
    announcesReady: (line) => line.startsWith(ANNOUNCEMENT),
  });
  const url = server.lines.find((line) => line.startsWith(ANNOUNCEMENT))?.slice(ANNOUNCEMENT.length);

  async function call<Answer>(path: string, body: unknown): Promise<Answer> {
    const response = await fetch(`${url}${path}`, { method: 'POST', body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Nova failed at ${path}: ${text}\n${quoteLog(server.lines)}`);
    return JSON.parse(text);
  }
  async function stop(): Promise<void> {
    await server.stop();
  }

  try {
    await call('/fleet', { hosts: hostsOf(work), aggregates: work.aggregates });
  } catch (error) {
    await stop();
    throw error;
  }
  const dice = new Dice(SEED);
  return { version: NOVA_VERSION, decide: () => call<number>('/decisions', dice.pick(work.shapes)), stop };
}
