import type { Engine } from '@berth/engine';
import type { Fleet, Turf } from '@berth/fleet';

/** What a scheduler decides with. */
export interface Desk {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly random: () => number;
  /** While there are other schedulers, and this one has more than one request in hand. */
  readonly turf: Turf | undefined;
}
