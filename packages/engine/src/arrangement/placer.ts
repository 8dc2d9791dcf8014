import type { Arrangement, Fleet, Host, Needs, Task } from '@berth/state';
import type { PlacementsAndVictims } from '../preemption/preemptor.ts';
import type { PlacementContext } from '../scoring/candidates.ts';

/** What the search for an arrangement uses of the engine, which places one task at a time. */
export interface Placer {
  readonly fleet: Fleet;
  contextFor(needs: Needs): PlacementContext;
  find(needs: Needs, count: number, mayEvict: boolean): PlacementsAndVictims | undefined;
  /** The cheapest host that has free capacity and passes the test. */
  bestHost(needs: Needs, admits: (host: Host) => boolean): Host | undefined;
  /** What `arrange` finds within the spare room or, failing that, without regard to it. */
  preferringSpareRoom(tasks: readonly Task[], arrange: Arrange): Arrangement | undefined;
}

export type Arrange = (tasks: readonly Task[]) => Arrangement | undefined;

/** The context in which only the hosts that pass the test are candidates. */
export function narrowedTo(admits: (host: Host) => boolean, context: PlacementContext): PlacementContext {
  const { perRequest } = context.profile;
  const constraints = [{ name: 'domain', kind: 'room' as const, admits, words: () => '' }, ...perRequest.constraints];
  return { ...context, profile: { ...context.profile, perRequest: { ...perRequest, constraints } } };
}
