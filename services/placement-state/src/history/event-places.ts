import type { HistoryEvent, ResultBody } from '@berth/api';
import type { InstanceEntity, Place, WaitEntity } from '@berth/state';

type Listed = NonNullable<HistoryEvent['places']>[number];

/** What an instance has given up. With `from`, it has arrived at the end of a move. */
interface Vacated {
  readonly places: readonly Place[];
  readonly from?: string;
}

/** Finds the providers that a result concerns. The result shows neither those that were left nor those booked. */
export class EventPlaces {
  /** By the instance's last claim id, until a result has named that. */
  readonly #vacated = new Map<string, Vacated>();

  onChange(before: InstanceEntity, after: InstanceEntity | undefined): void {
    const { claim, move } = before;
    if (!after) this.#vacated.set(claim, { places: move ? [before, move] : [before] });
    else if (after.claim !== claim) this.#vacated.set(after.claim, { places: [before], from: before.host });
    else if (move && !after.move) this.#vacated.set(claim, { places: [move] });
  }

  clear(): void {
    this.#vacated.clear();
  }

  /** A result may also list the moves of other workloads, which get events of their own. */
  of(
    { placements = [], moves = [], stopped = [] }: Pick<ResultBody, 'placements' | 'moves' | 'stopped'>,
    workload: string | undefined,
    booking: WaitEntity | undefined,
  ): Pick<HistoryEvent, 'places' | 'providers'> {
    const places: Listed[] = [];
    let others: Set<string> | undefined;
    const add = (listed: Listed, used: readonly Place[]): void => {
      places.push(listed);
      for (const { host, allocations } of used)
        for (const name of [host, ...Object.keys(allocations)])
          if (name !== listed.host && name !== listed.from) others = (others ?? new Set()).add(name);
    };
    const own = moves.filter((move) => move.workload === workload);
    for (const { instance, from, to: host, allocations } of own) add({ instance, host, from }, [{ host, allocations }]);
    for (const placement of placements) {
      const { instance, host } = placement;
      const vacated = this.#take(placement.claim);
      if (!own.some((move) => move.instance === instance))
        add({ instance, host, from: vacated?.from }, [placement, ...(vacated?.places ?? [])]);
    }
    for (const { instance, host, claim } of stopped) add({ instance, host }, this.#take(claim)?.places ?? []);
    for (const [index, place] of booking?.reservation?.places.entries() ?? [])
      add({ instance: booking?.instances[index] as number, host: place.host }, [place]);
    return { places: places.length > 0 ? places : undefined, providers: others && [...others] };
  }

  #take(claim = ''): Vacated | undefined {
    const vacated = this.#vacated.get(claim);
    if (vacated) this.#vacated.delete(claim);
    return vacated;
  }
}
