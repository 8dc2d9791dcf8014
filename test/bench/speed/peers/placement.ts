// Placement's side of the end-to-end measure: the real service on PostgreSQL, with one client.
import { randomUUID } from 'node:crypto';
import { Dice } from '../../../peers/dice.ts';
import {
  PLACEMENT_VERSION,
  type PlacementServer,
  type RunningPlacement,
  servePlacement,
} from '../../../peers/placement-server.ts';
import type { Shape, Work } from '../work.ts';
import { hostsOf } from './hosts.ts';
import { checkLoad } from './placement-check.ts';
import { loadWork } from './placement-load.ts';
import { candidatesFor, OWNER } from './placement-requests.ts';
import { startPostgresql } from './postgresql.ts';

/** Nova's default `max_placement_results`. */
const CANDIDATE_LIMIT = 1000;
const SEED = 1;

export interface Placement {
  /** Names the database's too. */
  readonly version: string;
  /** Asks for candidates for the next random shape and claims one. Gives the milliseconds of both calls. */
  place(): Promise<number>;
  stop(): Promise<void>;
}

export async function startPlacement(work: Work): Promise<Placement> {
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
    const hosts = hostsOf(work);
    await loadWork(database, work, hosts);
    await checkLoad(placement, work, hosts);
    // Two dice, so that the shapes come in the same order as Nova's.
    const [shapes, choices] = [new Dice(SEED), new Dice(SEED + 1)];
    return {
      version: `${PLACEMENT_VERSION} on PostgreSQL ${database.version}`,
      place: () => boot(placement, shapes.pick(work.shapes), choices),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Ranking the candidates is Nova's work, not Placement's, so any will do. */
async function boot(placement: PlacementServer, shape: Shape, choices: Dice): Promise<number> {
  const started = performance.now();
  const candidates = await candidatesFor(placement, shape, CANDIDATE_LIMIT);
  if (candidates.length === 0) throw new Error(`Placement has no candidate for ${JSON.stringify(shape)}`);
  const claim = { ...choices.pick(candidates), ...OWNER, consumer_generation: null };
  await placement.call('PUT', `/allocations/${randomUUID()}`, claim);
  return performance.now() - started;
}
