import type { ClaimedPlace, InstanceEntity, PendingStop } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { hardRulesOf } from './groups.ts';
import { claimSerialOf } from './integrity.ts';
import { domainOf } from './limits.ts';
import { keyOf } from './records.ts';
import { addedPlacesOf, type Changes, type ReplayedState } from './replayed-state.ts';

type NewPlace = readonly [InstanceEntity, ClaimedPlace];

/**
 * Checks that the places that one commit added wait for the victims on other hosts whose room they take. The commit must
 * have applied no command.
 */
export class PendingStops {
  readonly #state: ReplayedState;
  readonly #topologyMayHaveChanged: boolean;
  /** In the order in which they were claimed. */
  readonly #places: NewPlace[] = [];
  /** The claim ids of the stops that the commit recorded. */
  readonly #newStops = new Set<string>();
  /** Whether the commit changed a workload's definition, as a resize does. */
  #mayHaveResized = false;

  /** `state` must not have the changes applied yet. */
  constructor(changes: Changes, state: ReplayedState) {
    this.#state = state;
    this.#topologyMayHaveChanged = [...changes.values()].some((entity) => entity?.type === 'provider');
    for (const entity of changes.values()) {
      if (entity?.type === 'instance') {
        for (const place of addedPlacesOf(entity, state)) this.#places.push([entity, place]);
      } else if (entity?.type === 'condition') {
        const known = new Set(state.get('condition', entity.provider)?.stopping?.map(({ claim }) => claim));
        for (const { claim } of entity.stopping ?? []) if (!known.has(claim)) this.#newStops.add(claim);
      } else if (entity?.type === 'workload' && state.get('workload', entity.workload)) this.#mayHaveResized = true;
    }
    this.#places.sort(([, a], [, b]) => claimSerialOf(a) - claimSerialOf(b));
  }

  /** Call this after the changes have been applied to the state. `claimsIssued` is how many the commit issued. */
  check(claimsIssued: number): Problem[] {
    // A stop is recorded for a resize, or just before the place that needs it. So if that place is still there, the last
    // place that the stop blocks came after it. The others may have come before.
    const evictorsAreKnown = !this.#mayHaveResized && claimsIssued === this.#places.length;
    return [...this.#state.stopping].flatMap(({ provider, stopping = [] }) =>
      stopping.flatMap((stop) => {
        const isNew = this.#newStops.has(stop.claim);
        if (isNew && !evictorsAreKnown) return [];
        return this.#places
          .filter((place) => this.#isBlocked(place, stop))
          .slice(isNew ? -1 : 0)
          .filter(([, { host, startsAfter }]) => host !== provider && !startsAfter?.includes(stop.claim))
          .map(
            ([{ workload, instance }, { host }]): Problem => ({
              rule: 'pending-stop',
              message: `instance ${instance} of ${workload} may start on ${host} before ${stop.claim} has stopped on ${provider}`,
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
