// The Placement baseline for the end-to-end benchmark: the real service on PostgreSQL.
import {
  PLACEMENT_VERSION,
  type PlacementServer,
  type RunningPlacement,
  servePlacement,
} from '../../../peers/placement-server.ts';
import type { SyntheticDataset } from '../../datasets/synthetic.ts';
import { hostsOf } from './hosts.ts';
import { checkLoad } from './placement-check.ts';
import { loadDataset } from './placement-load.ts';
import { startPostgresql } from './postgresql.ts';

export interface Placement {
  /** Includes the database's version. */
  readonly version: string;
  readonly server: PlacementServer;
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
    return { version: `${PLACEMENT_VERSION} on PostgreSQL ${database.version}`, server: placement, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
