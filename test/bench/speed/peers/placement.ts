// The Placement baseline for the end-to-end benchmark: the real service on PostgreSQL, with one client.
import { randomUUID } from 'node:crypto';
import { Rng } from '../../../harness/rng.ts';
import {
  PLACEMENT_VERSION,
  type PlacementServer,
  type RunningPlacement,
  servePlacement,
} from '../../../peers/placement-server.ts';
import type { Shape, SyntheticDataset } from '../../datasets/synthetic.ts';
import { hostsOf } from './hosts.ts';
import { checkLoad } from './placement-check.ts';
import { loadDataset } from './placement-load.ts';
import { candidatesFor, OWNER } from './placement-requests.ts';
import { startPostgresql } from './postgresql.ts';

/** Nova's default `max_placement_results`. */
const CANDIDATE_LIMIT = 1000;
const SEED = 1;

export interface Placement {
  /** Includes the database's version. */
  readonly version: string;
  /** Gets candidates for the next random shape and allocates one. Returns the milliseconds of both calls. */
  place(): Promise<number>;
  stop(): Promise<void>;
}

export async function startPlacement(dataset: SyntheticDataset): Promise<Placement> {
  const database = await startPostgresql();
  let running: RunningPlacement | undefined;
  async function stop(): Promise<void> {
    try {
      await running?.stop();
    } finally {
      await database.stop();
    }
  }

  try {
    const url = database.url.replace('postgresql:', 'postgresql+psycopg2:');
    const placement = await servePlacement({ url, driver: 'psycopg2-binary' });
    running = placement;
    const hosts = hostsOf(dataset);
    await loadDataset(database, dataset, hosts);
    await checkLoad(placement, dataset, hosts);
    // Two generators, so that the shapes come in the same order as for Nova.
    const [shapes, choices] = [new Rng(SEED), new Rng(SEED + 1)];
    return {
      version: `${PLACEMENT_VERSION} on PostgreSQL ${database.version}`,
      place: () => boot(placement, shapes.pick(dataset.shapes), choices),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Ranking the candidates is Nova's job, not Placement's, so this picks one at random. */
async function boot(placement: PlacementServer, shape: Shape, choices: Rng): Promise<number> {
  const started = performance.now();
  const candidates = await candidatesFor(placement, shape, CANDIDATE_LIMIT);
  if (candidates.length === 0) throw new Error(`Placement has no candidate for ${JSON.stringify(shape)}`);
  const claim = { ...choices.pick(candidates), ...OWNER, consumer_generation: null };
  await placement.call('PUT', `/allocations/${randomUUID()}`, claim);
  return performance.now() - started;
}
