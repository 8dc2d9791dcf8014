import type { Fleet, Host, Needs } from '@berth/state';
import type { PlacementsAndVictims } from '../preemption/preemptor.ts';
import type { PlacementContext } from '../scoring/candidates.ts';

/** What the search for an arrangement uses of the engine, which places one task at a time. */
export interface Placer {
  readonly fleet: Fleet;
  contextFor(needs: Needs): PlacementContext;
  find(needs: Needs, count: number, mayEvict: boolean): PlacementsAndVictims | undefined;
  /** The cheapest host that has free capacity and passes the test. */
  bestHost(needs: Needs, admits: (host: Host) => boolean): Host | undefined;
}
