import type { ClaimedPlace, InstanceEntity, PendingStop } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { hardRulesOf } from './groups.ts';
import { claimSerialOf } from './integrity.ts';
import { domainOf } from './limits.ts';
import { keyOf } from './records.ts';
import { addedPlacesOf, type Changes, type ReplayedState } from './replayed-state.ts';

type NewPlace = readonly [InstanceEntity, ClaimedPlace];

/**
 * Checks that the places that one commit added wait for the victims on other hosts whose room they take. The commit
 * must have applied no command.
 */
export class PendingStops {
  readonly #state: ReplayedState;
  readonly #topologyMayHaveChanged: boolean;
  readonly #places: NewPlace[] = [];

  /** `state` must not have the changes applied yet. */
  constructor(changes: Changes, state: ReplayedState) {
    this.#state = state;
    this.#topologyMayHaveChanged = [...changes.values()].some((entity) => entity?.type === 'provider');
    for (const entity of changes.values()) {
      if (entity?.type !== 'instance') continue;
      // A report that the instance has started clears its `startsAfter`.
      for (const place of addedPlacesOf(entity, state))
        if (place !== entity || entity.state !== 'running') this.#places.push([entity, place]);
    }
  }

  /** Call this after the changes have been applied to the state. */
  check(): Problem[] {
    return [...this.#state.stopping].flatMap(({ provider, stopping = [] }) =>
      stopping.flatMap((stop) => {
        const { claim, claimsIssued = Number.POSITIVE_INFINITY } = stop;
        return this.#places
          .filter(([, place]) => claimSerialOf(place) > claimsIssued && place.host !== provider)
          .filter((place) => !place[1].startsAfter?.includes(claim) && this.#isBlocked(place, stop))
          .map(
            ([{ workload, instance }, { host }]): Problem => ({
              rule: 'pending-stop',
              message: `instance ${instance} of ${workload} may start on ${host} before ${claim} has stopped on ${provider}`,
            }),
          );
      }),
    );
  }

  #isBlocked([{ workload, instance }, { host, allocations }]: NewPlace, { blocks }: PendingStop): boolean {
    const state = this.#state;
    const groups = hardRulesOf(state.get('workload', workload)).flatMap(
      ([group, { policy, level = 'host' }]): unknown[][] => {
        if (policy === 'affinity') return [['group', group, null]];
        return this.#topologyMayHaveChanged ? [] : [['group', group, domainOf(host, level, state)]];
      },
    );
    const keys = [...Object.keys(allocations).map((name) => ['pool', name]), ...groups];
    return [keyOf('instance', workload, instance), ...keys.map((key) => JSON.stringify(key))].some((key) =>
      blocks.includes(key),
    );
  }
}
