import { formatPosition, type Position } from '@berth/contracts';
import { Bell, systemClock } from '@berth/runtime';
import type { Reader, Slice } from '../log.ts';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { Fetcher } from './fetcher.ts';

/** A longer poll is made of several fetches, so that a silent broker is noticed. */
const LONGEST_FETCH_MS = 2000;

interface Fetch {
  readonly cursors: readonly Position[];
  outcome?: PromiseSettledResult<Slice[]>;
}

interface Poll {
  readonly cursors: readonly Position[];
  readonly deadline: number;
  readonly signal: AbortSignal;
  readonly slices: Map<Position, Slice>;
}

/**
 * Keeps one fetch in flight for each broker, and lets it outlive the poll that started it. An answer counts
 * only for a cursor that is still exactly where it was when the fetch was sent.
 */
export class KafkaReader implements Reader {
  readonly #cluster: Cluster;
  readonly #channel: Channel;
  readonly #fetcher: Fetcher;
  readonly #fetches = new Map<string, Fetch>();
  readonly #answered = new Bell(systemClock);

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#channel = cluster.channel();
    this.#fetcher = new Fetcher(cluster, this.#channel);
    this.#channel.closed.addEventListener('abort', () => this.#answered.ring());
  }

  async poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<Slice[]> {
    signal.throwIfAborted();
    const poll: Poll = { cursors, deadline: performance.now() + waitMs, signal, slices: new Map() };
    await unlessAborted(this.#fill(poll), signal);
    return cursors.flatMap((cursor) => poll.slices.get(cursor) ?? []);
  }

  async close(): Promise<void> {
    this.#channel.close();
  }

  async #fill(poll: Poll): Promise<void> {
    do await this.#cluster.retry(this.#channel, () => this.#advance(poll));
    while (!isOver(poll) && performance.now() < poll.deadline);
  }

  /** An aborted poll may still be running here, and must leave the fetches to its successor. */
  async #advance(poll: Poll): Promise<void> {
    this.#collect(poll);
    if (isOver(poll)) return;
    const byLeader = await this.#cluster.byLeader(poll.cursors);
    this.#collect(poll);
    if (isOver(poll)) return;
    const waitMs = Math.ceil(Math.min(Math.max(poll.deadline - performance.now(), 0), LONGEST_FETCH_MS));
    const lacking = [...byLeader].filter(([leader, cursors]) => !this.#isFetching(leader, cursors));
    for (const [leader, cursors] of lacking) this.#start(leader, cursors, waitMs);
    // A fetch started just now is due by the deadline. An earlier poll's may not be.
    await this.#answered.wait(poll.signal, lacking.length > 0 ? undefined : waitMs);
    this.#collect(poll);
  }

  #isFetching(leader: string, cursors: readonly Position[]): boolean {
    const asked = new Set(this.#fetches.get(leader)?.cursors.map(formatPosition));
    return cursors.every((cursor) => asked.has(formatPosition(cursor)));
  }

  #start(leader: string, cursors: readonly Position[], waitMs: number): void {
    // A broker answers in order, so a fetch that it holds can be overtaken only on a new connection.
    if (this.#fetches.has(leader)) this.#channel.disconnect(leader);
    const fetch: Fetch = {
      cursors: cursors.map(({ topic, partition, offset }) => ({ topic, partition, offset })),
    };
    this.#fetches.set(leader, fetch);
    void Promise.allSettled([this.#fetcher.fetch(leader, fetch.cursors, waitMs)]).then(([outcome]) => {
      fetch.outcome = outcome;
      if (this.#fetches.get(leader) === fetch) this.#answered.ring();
    });
  }

  /** Takes in the answers that have come. A failure is thrown only if there is nothing to return. */
  #collect(poll: Poll): void {
    if (poll.signal.aborted) return;
    const wanted = new Map(poll.cursors.map((cursor) => [formatPosition(cursor), cursor]));
    const failures: unknown[] = [];
    for (const [leader, { cursors, outcome }] of this.#fetches) {
      if (!outcome) continue;
      this.#fetches.delete(leader);
      const current = cursors.map((cursor) => wanted.get(formatPosition(cursor)));
      if (outcome.status === 'fulfilled') learn(poll, current, outcome.value);
      else if (current.every(Boolean)) failures.push(outcome.reason);
    }
    if (failures.length === 0) return;
    if (!isOver(poll)) throw failures[0];
    this.#cluster.forgetRoutes();
  }
}

function learn(poll: Poll, cursors: ReadonlyArray<Position | undefined>, slices: readonly Slice[]): void {
  for (const slice of slices) {
    const cursor = cursors.find((one) => one?.topic === slice.topic && one.partition === slice.partition);
    if (cursor) poll.slices.set(cursor, slice);
  }
}

function isOver({ signal, slices }: Poll): boolean {
  return signal.aborted || [...slices].some(([cursor, slice]) => slice.next > cursor.offset);
}

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
