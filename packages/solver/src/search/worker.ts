// The worker's entry, and the order in which a search uses its methods.
import highsModule, { type Highs } from 'highs';
import type { Kind, Option, SeatRecord, Task } from '../model/problem.ts';
import { now, partWayTo } from '../time.ts';
import type { Host, Seat } from './assignment.ts';
import { Contest } from './contest.ts';
import { searchLocally } from './local-search.ts';
import { packPatterns } from './patterns.ts';
import { canSeatExactly, seatExactly } from './seating.ts';

/** Patterns pay off when many hosts are alike. Past this many sites they get the smaller share of the time. */
const FEW_SITES = 200;

// The package describes its ES module with CommonJS types.
const loading = (highsModule as unknown as () => Promise<Highs>)();

export async function warmUp(): Promise<void> {
  await loading;
}

export default async function search({ problem, start, deadline, port }: Task): Promise<void> {
  if (now() > deadline) return;
  const contest = new Contest(problem, (finding) => port.postMessage(finding));
  contest.enter([]);
  if (2 * start.length > contest.best.length) contest.enter(start.map((record) => seatOf(record, contest)));
  if (!contest.admitsTheMost && now() < deadline) contest.enter([], contest.smallestFirst);
  improve(contest, await loading, deadline);
  contest.announce();
}

function improve(contest: Contest, highs: Highs, deadline: number): void {
  const { spreads, sites, kinds } = contest.problem;
  const isOpen = (): boolean => !contest.isSettled && now() < deadline;
  if (isOpen() && !(spreads && contest.admitsTheMost)) {
    const suitsPatterns =
      !spreads && sites.length <= FEW_SITES && kinds.every(({ members }) => members.length === 0);
    packPatterns(contest, highs, partWayTo(deadline, suitsPatterns ? 0.8 : 0.35));
  }
  const isSmall = canSeatExactly(contest, deadline);
  if (isOpen()) searchLocally(contest, partWayTo(deadline, isSmall ? 0.3 : 0.95));
  if (isOpen() && isSmall) seatExactly(contest, highs, deadline);
}

function seatOf([kindIndex, hostIndex, option]: SeatRecord, { problem, assignment }: Contest): Seat {
  const [kind, host] = [problem.kinds[kindIndex] as Kind, assignment.hosts[hostIndex] as Host];
  return { kind, host, option: host.site.options[kind.form]?.[option] as Option };
}
