import type { Kind } from '../model/problem.ts';
import { byAdmission, type Score, TOLERANCE } from '../score.ts';
import { now } from '../time.ts';
import type { Assignment, Host, Offer, Seat } from './assignment.ts';
import type { Contest } from './contest.ts';
import { dropPartialJob } from './fill.ts';
import { Random } from './random.ts';

const MOST_OTHER_HOSTS = 4;
const MOST_SEATS_FROM_FIRST_HOST = 48;
const MOST_SEATS_FROM_OTHER_HOSTS = 6;
const SAMPLED_HOSTS = 6;
/** It gives up after this many rounds without a gain, for each instance. */
const PATIENCE = 100;
const ROUNDS_BETWEEN_CLOCK_READS = 32;

/** Improves the best plan by taking the instances off a few hosts and seating them anew, over and over. */
export function searchLocally(contest: Contest, deadline: number): void {
  if (contest.kinds.length === 0 || now() > deadline) return;
  const search = new LocalSearch(contest);
  const patience = PATIENCE * contest.kinds.reduce((sum, { jobs, count }) => sum + jobs * count, 0);
  for (let round = 0, lastGain = 0; round - lastGain < patience; round++) {
    if (round % ROUNDS_BETWEEN_CLOCK_READS === 0 && now() > deadline) break;
    if (search.round()) lastGain = round;
  }
  contest.enter(contest.assignment.allSeats);
}

class LocalSearch {
  readonly #contest: Contest;
  readonly #assignment: Assignment;
  readonly #random = new Random();
  /** Hosts that hold a seat, and some that no longer do. */
  readonly #busy: Host[];
  readonly #listed: Set<Host>;
  readonly #smallestFirst: readonly Kind[];
  #waiting: Kind[] = [];
  #score: Score;

  constructor(contest: Contest) {
    this.#contest = contest;
    this.#assignment = contest.assignment;
    this.#smallestFirst = contest.smallestFirst;
    this.#assignment.clear();
    for (const seat of contest.best) this.#assignment.add(seat);
    this.#listed = new Set(contest.best.map(({ host }) => host));
    this.#busy = [...this.#listed];
    this.#score = this.#assignment.score;
    this.#listWaiting();
  }

  /** Keeps the change unless it is for the worse, and says whether it is for the better. */
  round(): boolean {
    const assignment = this.#assignment;
    const { cost, guidedCost } = assignment;
    const newcomer =
      this.#waiting.length > 0 && this.#random.next() < 0.5
        ? this.#random.pickEarly(this.#waiting)
        : undefined;
    const hosts = this.#chooseHosts(newcomer);
    const removed = this.#ruin(hosts);
    const wanted = [
      ...removed.map(({ kind }) => kind),
      ...(newcomer ? new Array<Kind>(newcomer.count).fill(newcomer) : []),
    ];
    const added = this.#recreate(wanted, hosts);
    const isSameJobs = !newcomer && added.length === removed.length;
    const dropped = isSameJobs
      ? []
      : [...new Set(wanted)].flatMap((kind) => dropPartialJob(assignment, kind));
    const admission = isSameJobs ? 0 : byAdmission(assignment.score, this.#score);
    if ((admission || guidedCost - assignment.guidedCost) < 0) {
      this.#undo(added, removed, dropped);
      [assignment.cost, assignment.guidedCost] = [cost, guidedCost];
      return false;
    }
    this.#keep(added, isSameJobs);
    return admission > 0 || assignment.cost < cost - TOLERANCE;
  }

  /** A host, and some that its instances could go to or come from. */
  #chooseHosts(newcomer: Kind | undefined): Host[] {
    const random = this.#random;
    const first = newcomer ? this.#hostFor(newcomer) : this.#busyHost();
    const hosts = new Set([first]);
    for (let others = 1 + random.below(MOST_OTHER_HOSTS); others > 0; others--) {
      const { seats } = random.pick([...hosts]);
      hosts.add(
        seats.length > 0 && random.next() < 0.5 ? this.#hostFor(random.pick(seats).kind) : this.#busyHost(),
      );
    }
    return [...hosts];
  }

  #ruin(hosts: readonly Host[]): Seat[] {
    const removed: Seat[] = [];
    for (const host of hosts) {
      const isEmptied = host === hosts[0] && this.#random.next() < 0.5;
      const most = isEmptied
        ? MOST_SEATS_FROM_FIRST_HOST
        : 1 + this.#random.below(MOST_SEATS_FROM_OTHER_HOSTS);
      for (let left = Math.min(most, host.seats.length); left > 0; left--) {
        const seat = this.#random.pick(host.seats);
        this.#assignment.remove(seat);
        removed.push(seat);
      }
    }
    return removed;
  }

  #recreate(wanted: readonly Kind[], hosts: readonly Host[]): Seat[] {
    const disorder = this.#random.next();
    const order = wanted
      .map((kind) => ({ kind, size: kind.size * (1 - disorder) + this.#random.next() * disorder }))
      .sort((a, b) => a.kind.tier - b.kind.tier || b.size - a.size);
    const candidates = [...hosts];
    const added: Seat[] = [];
    for (const { kind } of order) {
      const offer = this.#bestOffer(kind, candidates);
      if (!offer) continue;
      this.#assignment.add(offer);
      added.push(offer);
      if (!candidates.includes(offer.host) && candidates.length < MOST_SEATS_FROM_FIRST_HOST)
        candidates.push(offer.host);
    }
    return added;
  }

  #bestOffer(kind: Kind, hosts: readonly Host[]): Offer | undefined {
    let best: Offer | undefined;
    for (let place = 0; place < hosts.length + SAMPLED_HOSTS; place++) {
      const host = hosts[place] ?? (place % 2 === 0 ? this.#hostFor(kind) : this.#busyHost());
      const offer = this.#assignment.offer(kind, host);
      if (offer && (!best || offer.price < best.price)) best = offer;
    }
    return best;
  }

  #undo(added: readonly Seat[], removed: readonly Seat[], dropped: readonly Seat[]): void {
    for (const seat of dropped) this.#assignment.add(seat);
    for (const seat of added) this.#assignment.remove(seat);
    for (const seat of removed) this.#assignment.add(seat);
  }

  #keep(added: readonly Seat[], isSameJobs: boolean): void {
    for (const { host } of added) {
      if (!this.#listed.has(host)) this.#busy.push(host);
      this.#listed.add(host);
    }
    if (isSameJobs) return;
    this.#score = this.#assignment.score;
    this.#listWaiting();
  }

  #listWaiting(): void {
    this.#waiting = this.#smallestFirst.filter((kind) => this.#assignment.jobsOf(kind) < kind.jobs);
  }

  #hostFor(kind: Kind): Host {
    const { first, hosts } = this.#random.pickEarly(this.#contest.sitesFor(kind));
    return this.#assignment.hosts[first + this.#random.below(hosts)] as Host;
  }

  #busyHost(): Host {
    while (this.#busy.length > 0) {
      const place = this.#random.below(this.#busy.length);
      const host = this.#busy[place] as Host;
      if (host.seats.length > 0 || this.#random.next() < 0.9) return host;
      this.#listed.delete(host);
      this.#busy[place] = this.#busy.at(-1) as Host;
      this.#busy.pop();
    }
    return this.#random.pick(this.#assignment.hosts);
  }
}
