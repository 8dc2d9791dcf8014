import { groupBy } from '@berth/collections';
import type { Kind } from '../model/problem.ts';
import type { Host, Seat } from './assignment.ts';
import type { Contest } from './contest.ts';
import { copiesIn } from './seating-program.ts';

export interface Candidates {
  readonly seats: readonly Seat[];
  /** Whether an optimal plan is sure to be among them. */
  readonly areAll: boolean;
}

/** About `most` seats for the integer program: each kind's hosts in the best plan, and then its cheapest. */
export function candidatesOf(contest: Contest, most: number): Candidates {
  const { kinds, best } = contest;
  const share = Math.max(1, (most - best.length) / kinds.length);
  const byKind = groupBy(best, ({ kind }) => kind);
  const seats: Seat[] = [];
  const worthTrying = hostsWorthTrying(contest);
  let areAll = true;
  for (const kind of kinds) {
    const hosts = new Set(byKind.get(kind)?.map(({ host }) => host));
    const own = [...hosts].flatMap((host) => seatsOn(host, kind));
    const limit = own.length + share;
    for (const host of worthTrying(kind)) {
      if (hosts.has(host)) continue;
      if (own.length >= limit) {
        areAll = false;
        break;
      }
      own.push(...seatsOn(host, kind));
    }
    for (const seat of own) seats.push(seat);
  }
  return { seats, areAll };
}

/** Without groups a site's hosts are interchangeable: those in the best plan come first, and no more than instances. */
function hostsWorthTrying(contest: Contest): (kind: Kind) => Iterable<Host> {
  const { kinds, best, problem } = contest;
  const busy = new Set(best.map(({ host }) => host));
  const hasGroups = kinds.some(({ members }) => members.length > 0);
  const most = hasGroups ? undefined : kinds.reduce((sum, { jobs, count }) => sum + jobs * count, 0);
  const bySite = problem.sites.map((site) =>
    contest
      .hostsOf(site)
      .sort((a, b) => Number(busy.has(b)) - Number(busy.has(a)))
      .slice(0, most),
  );
  return function* (kind) {
    for (const { index } of contest.sitesFor(kind)) yield* bySite[index] ?? [];
  };
}

function seatsOn(host: Host, kind: Kind): Seat[] {
  const { options, rows } = host.site;
  return (options[kind.form] ?? [])
    .filter(({ own }) => copiesIn(rows, own) > 0)
    .map((option) => ({ kind, host, option }));
}
