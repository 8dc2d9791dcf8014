import { LIMITS, type Policy } from '@berth/contracts';
import {
  byName,
  canSupply,
  type Demand,
  drawLimit,
  type Needs,
  type Pick,
  type Provider,
  roomIn,
} from '@berth/fleet';
import { missing } from '../costs/prefer.ts';
import { shareCost } from '../costs/strategy.ts';
import type { Snapshot } from '../dense/snapshot.ts';
import { Board, type Run, type Seat } from './board.ts';
import { Counting } from './counting.ts';
import type { Effort } from './effort.ts';
import { meetMorePreferences } from './preferences.ts';

export interface Problem {
  /** One host's tree, parents first, or some pools. */
  readonly providers: readonly Provider[];
  readonly needs: Needs;
  /** How many units of each demand they must supply. */
  readonly units: readonly number[];
  readonly policy: Policy;
  readonly asIfEmpty?: boolean;
  /** Under `dense`, the provider that strands least is tried first. */
  readonly snapshot?: Snapshot;
}

/** The providers for one instance. If there are none, and the effort is not cut, then none exist. */
export function search(problem: Problem, effort: Effort): Pick[] | undefined {
  const [only] = problem.providers;
  if (only && problem.providers.length === 1 && !problem.needs.definition.parts)
    return checkFlat(only, problem);
  if (!problem.needs.demands.every((demand) => hasEnoughRoomy(demand, problem))) return undefined;
  const find = (needs: Needs): Pick[] | undefined => searchTogether({ ...problem, needs }, 1, effort)?.[0];
  const picks = find(problem.needs);
  if (!picks) return undefined;
  // Giving up on a preference leaves no doubt about whether there is room.
  const { cut } = effort;
  const preferred = meetMorePreferences(picks, problem.needs, find);
  effort.cut = cut;
  return preferred;
}

/** The providers for each of several instances that draw on the same ones. */
export function searchTogether(problem: Problem, copies: number, effort: Effort): Pick[][] | undefined {
  return new Search(problem, copies, effort).run();
}

/** Most hosts of a busy fleet fail this, which spares setting up a search on them. */
function hasEnoughRoomy(
  { index, amounts }: Demand,
  { providers, needs, units, asIfEmpty }: Problem,
): boolean {
  let wanted = units[index] ?? 0;
  for (const provider of providers) {
    if (wanted === 0) break;
    if (amounts.every(([name, amount]) => amount <= roomIn(provider, name, needs, asIfEmpty))) wanted -= 1;
  }
  return wanted === 0;
}

/** With one provider and no parts, there is nothing to choose. */
function checkFlat(provider: Provider, { needs, units, asIfEmpty }: Problem): Pick[] | undefined {
  const picks: Pick[] = [];
  for (const demand of needs.demands) {
    if (units[demand.index] === 0) continue;
    if (!canSupply(provider, demand)) return undefined;
    for (const [resourceClass, amount] of demand.amounts) {
      if (
        amount >
        Math.min(roomIn(provider, resourceClass, needs, asIfEmpty), drawLimit(provider, resourceClass))
      )
        return undefined;
    }
    picks.push({ demand, provider });
  }
  return picks;
}

/**
 * Depth first, one unit at a time, best provider first. The first descent usually succeeds, so the costly means of
 * cutting a search short, counting and remembering dead ends, begin only with the first dead end.
 */
class Search {
  readonly #problem: Problem;
  readonly #copies: number;
  readonly #effort: Effort;
  readonly #board: Board;
  readonly #runs: Run[] = [];
  readonly #subtrees: Run[][] = [];
  readonly #deadEnds = new Set<string>();
  #counting: Counting | undefined;
  #backtracking = false;
  #spent = 0;

  constructor(problem: Problem, copies: number, effort: Effort) {
    const { providers, needs, units, asIfEmpty = false } = problem;
    this.#problem = problem;
    this.#copies = copies;
    this.#effort = effort;
    this.#board = new Board(providers, needs, asIfEmpty);
    const demands = inSearchOrder(needs).filter(({ index }) => units[index]);
    for (let copy = 0; copy < copies; copy++) {
      const runs = demands.map(
        (demand): Run => ({
          demand,
          copy,
          units: units[demand.index] ?? 0,
          picked: [],
          passedOver: new Set(),
        }),
      );
      this.#runs.push(...runs);
      this.#subtrees.push(
        ...needs.subtrees.map((members) => runs.filter(({ demand }) => members.includes(demand))),
      );
    }
  }

  run(): Pick[][] | undefined {
    if (this.#copies > 1 && this.#isHopeless(0)) return undefined;
    const tooDeep = this.#runs.reduce((units, run) => units + run.units, 0) > LIMITS.units;
    const found = !tooDeep && this.#extend(0);
    this.#effort.cut ||= !found && (tooDeep || this.#exhausted);
    this.#effort.spend(this.#spent);
    if (!found) return undefined;
    const picks = Array.from({ length: this.#copies }, (): Pick[] => []);
    for (const run of this.#runs) picks[run.copy]?.push(...picksIn(run));
    return picks;
  }

  get #exhausted(): boolean {
    return this.#spent > this.#effort.allowance;
  }

  #extend(place: number): boolean {
    const run = this.#runs[place];
    if (!run) return true;
    if (!this.#backtracking) return this.#tryEach(run, place);
    this.#spent += this.#board.seats.length * this.#problem.needs.demands.length;
    const state = `${place}.${run.picked.length}:${this.#board.canonical(run, this.#openSubtrees(run))}`;
    if (this.#deadEnds.has(state) || this.#isHopeless(place)) return false;
    if (this.#tryEach(run, place)) return true;
    this.#deadEnds.add(state);
    return false;
  }

  #tryEach(run: Run, place: number): boolean {
    const board = this.#board;
    const candidates = this.#candidates(run);
    if (candidates.length < run.units - run.picked.length) return false;
    const subtrees = this.#subtrees.filter((members) => members.includes(run));
    const failed = new Set<string>();
    for (const seat of candidates) {
      if (failed.size === 0 || !failed.has(this.#likeness(seat, run))) {
        if (failed.size > 0 && this.#isHopeless(place)) break;
        board.take(seat, run);
        const next = run.picked.length < run.units ? place : place + 1;
        if (subtrees.every((members) => board.canAnchor(members)) && this.#extend(next)) return true;
        board.giveBack(seat, run);
        this.#backtracking = true;
        failed.add(this.#likeness(seat, run));
      }
      run.passedOver.add(seat);
    }
    for (const seat of candidates) run.passedOver.delete(seat);
    return false;
  }

  #isHopeless(place: number): boolean {
    this.#counting ??= new Counting(this.#board);
    return this.#exhausted || this.#counting.rulesOut(this.#runs.slice(place));
  }

  /** Those with the preferred capabilities first; then the strategy chooses, and then the name. */
  #candidates(run: Run): Seat[] {
    const { policy, needs } = this.#problem;
    const { amounts, prefer } = run.demand;
    const costOf = ({ provider, room }: Seat): number =>
      amounts.reduce((sum, [resourceClass, amount]) => {
        const drawn = roomIn(provider, resourceClass, needs) - (room.get(resourceClass) ?? 0) + amount;
        return (
          sum +
          (policy.resourceWeights[resourceClass] ?? 1) * shareCost([provider], resourceClass, drawn, policy)
        );
      }, 0);
    const seats = this.#board.seats.filter((seat) => this.#board.canTake(seat, run));
    const stranded = this.#strandedBy(seats, run);
    return seats
      .map((seat, place) => ({
        seat,
        lacks: missing(seat.provider, prefer),
        strands: stranded?.[place] ?? 0,
        cost: costOf(seat),
      }))
      .sort(
        (a, b) =>
          a.lacks - b.lacks ||
          a.strands - b.strands ||
          a.cost - b.cost ||
          byName(a.seat.provider, b.seat.provider),
      )
      .map(({ seat }) => seat);
  }

  #strandedBy(seats: readonly Seat[], { demand, units, picked }: Run): number[] | undefined {
    const { snapshot } = this.#problem;
    if (!snapshot || seats.length <= units - picked.length) return undefined;
    return snapshot.compare(
      seats.map(({ provider }) => provider),
      demand,
      this.#runs.flatMap(picksIn),
    );
  }

  /** Equal for two providers when whatever fails on one would fail on the other. */
  #likeness(seat: Seat, run: Run): string {
    const { provider } = seat;
    const state = this.#board.describe(seat, run, this.#openSubtrees(run));
    if (this.#subtrees.length === 0) return state;
    const isLeaf = !this.#board.seats.some((other) => other.provider.parent === provider);
    return isLeaf ? `${state} under ${provider.parent?.name}` : `${state} at ${provider.name}`;
  }

  #openSubtrees({ copy }: Run): Run[][] {
    return this.#subtrees.filter((members) =>
      members.some((run) => run.copy === copy && run.picked.length < run.units),
    );
  }
}

function picksIn({ demand, picked }: Run): Pick[] {
  return picked.map(({ provider }) => ({ demand, provider }));
}

/** Parts with preferences choose first, and parts that share a subtree follow one another, to fail early. */
function inSearchOrder({ demands, subtrees }: Needs): Demand[] {
  const choosy = demands.filter(({ prefer }) => prefer.length > 0);
  const ordered = new Set<Demand>();
  const add = (demand: Demand): void => {
    if (ordered.has(demand)) return;
    ordered.add(demand);
    for (const members of subtrees) if (members.includes(demand)) members.forEach(add);
  };
  [...choosy, ...demands].forEach(add);
  return [...ordered];
}
