import type { Fleet, Host, Needs, Pick } from '@berth/fleet';
import type { Snapshot } from '../dense/snapshot.ts';

/**
 * A preference: 0 is best and 1 is worst. It depends on the request and one candidate, never on the others, which
 * is what lets a ranking be kept. It is the sum of what the host costs and what the chosen providers cost.
 */
export interface Cost {
  /** Its weight is `policy.costs[name]`. */
  readonly name: string;
  ofHost?(host: Host, needs: Needs, fleet: Fleet): number;
  /** Called apart for the picks in the host's tree and for those in pools, so it must add up over them. */
  ofPicks?(picks: readonly Pick[], needs: Needs, fleet: Fleet, snapshot?: Snapshot): number;
  /** As for a constraint. A cost without one has only `ofHost`, and is added while walking the ranking. */
  shape?(needs: Needs, fleet: Fleet): unknown;
  /** As for a constraint; it speaks of `ofHost`. */
  readonly steady?: boolean;
}
