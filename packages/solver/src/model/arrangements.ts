import { Board, type Run } from '@berth/engine';
import { type Host, type Needs, type Pick, providersServing } from '@berth/fleet';

/** Enough for two NUMA nodes with a few pools, or for two devices out of eight. */
const MOST_ARRANGEMENTS = 32;
const MOST_STEPS = 2000;

/** Every way to supply one instance on the host if it were empty; undefined when they are too many to model. */
export function arrangementsOf(host: Host, needs: Needs): Pick[][] | undefined {
  const board = new Board(providersServing(host), needs, true);
  const runs = needs.demands.map(
    (demand): Run => ({ demand, copy: 0, units: demand.count, picked: [], passedOver: new Set() }),
  );
  const subtrees = needs.subtrees.map((members) => runs.filter(({ demand }) => members.includes(demand)));
  const found: Pick[][] = [];
  let steps = 0;

  // A run takes its providers in the board's order, so that they are counted and not permuted.
  const extend = (place: number, firstSeat: number): boolean => {
    const run = runs[place];
    if (!run) return found.push(runs.flatMap(picksOf)) <= MOST_ARRANGEMENTS;
    const missing = run.units - run.picked.length;
    if (missing === 0) return extend(place + 1, 0);
    return board.seats.every((seat, index) => {
      if (index < firstSeat || index + missing > board.seats.length || !board.canTake(seat, run)) return true;
      if (++steps > MOST_STEPS) return false;
      board.take(seat, run);
      const isListed = !subtrees.every((members) => board.canAnchor(members)) || extend(place, index + 1);
      board.giveBack(seat, run);
      return isListed;
    });
  };
  return extend(0, 0) ? found : undefined;
}

function picksOf({ demand, picked }: Run): Pick[] {
  return picked.map(({ provider }) => ({ demand, provider }));
}
