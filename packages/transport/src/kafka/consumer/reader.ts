import { formatPosition, type Position } from '@berth/api';
import { Notifier, systemClock } from '@berth/base';
import type { LogReader, LogSlice } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { fetchSlices } from './fetch.ts';
import { TruncationCheck } from './truncation-check.ts';

/** A longer poll is made of several fetches, so that an unresponsive broker is noticed. */
const MAX_FETCH_WAIT_MS = 2000;

interface Fetch {
  readonly cursors: readonly Position[];
  outcome?: PromiseSettledResult<LogSlice[]>;
}

interface Poll {
  readonly cursors: readonly Position[];
  readonly deadline: number;
  readonly signal: AbortSignal;
  readonly slices: Map<Position, LogSlice>;
}

/**
 * Reads partitions without a consumer group. It keeps one fetch in flight for each broker, and a fetch may outlive the
 * poll that started it. A response is used only for cursors that have not moved since the fetch was sent.
 */
export class KafkaReader implements LogReader {
  readonly #cluster: Cluster;
  readonly #pool: ConnectionPool;
  readonly #truncation: TruncationCheck;
  readonly #fetches = new Map<string, Fetch>();
  readonly #responded = new Notifier(systemClock);

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#pool = cluster.newPool();
    this.#truncation = new TruncationCheck(cluster, this.#pool);
    this.#pool.closed.addEventListener('abort', () => this.#responded.notify());
  }

  async poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<LogSlice[]> {
    signal.throwIfAborted();
    const poll: Poll = { cursors, deadline: performance.now() + waitMs, signal, slices: new Map() };
    await unlessAborted(this.#pollUntilDone(poll), signal);
    return cursors.flatMap((cursor) => poll.slices.get(cursor) ?? []);
  }

  async close(): Promise<void> {
    this.#pool.close();
  }

  async #pollUntilDone(poll: Poll): Promise<void> {
    do await this.#cluster.retry(this.#pool, () => this.#fetchOnce(poll));
    while (!isDone(poll) && performance.now() < poll.deadline);
  }

  /** An aborted poll may still be running here, and must not start or consume fetches that the next poll needs. */
  async #fetchOnce(poll: Poll): Promise<void> {
    this.#collectResponses(poll);
    if (isDone(poll)) return;
    const byLeader = await this.#cluster.groupByLeader(poll.cursors);
    this.#collectResponses(poll);
    if (isDone(poll)) return;
    const waitMs = Math.ceil(Math.min(Math.max(poll.deadline - performance.now(), 0), MAX_FETCH_WAIT_MS));
    const notFetching = [...byLeader].filter(([leader, cursors]) => !this.#isFetching(leader, cursors));
    for (const [leader, cursors] of notFetching) this.#startFetch(leader, cursors, waitMs);
    // A fetch that was just started returns by the deadline. One from an earlier poll may not, so it needs a timeout.
    await this.#responded.wait(poll.signal, notFetching.length > 0 ? undefined : waitMs);
    this.#collectResponses(poll);
  }

  #isFetching(leader: string, cursors: readonly Position[]): boolean {
    const asked = new Set(this.#fetches.get(leader)?.cursors.map(formatPosition));
    return cursors.every((cursor) => asked.has(formatPosition(cursor)));
  }

  #startFetch(leader: string, cursors: readonly Position[], waitMs: number): void {
    // A broker responds in request order, so a new fetch can overtake a pending one only on a new connection.
    if (this.#fetches.has(leader)) this.#pool.disconnect(leader);
    const fetch: Fetch = { cursors: cursors.map(({ topic, partition, offset }) => ({ topic, partition, offset })) };
    this.#fetches.set(leader, fetch);
    const slices = fetchSlices(this.#cluster, this.#pool, this.#truncation, leader, fetch.cursors, waitMs);
    void Promise.allSettled([slices]).then(([outcome]) => {
      fetch.outcome = outcome;
      if (this.#fetches.get(leader) === fetch) this.#responded.notify();
    });
  }

  /** Moves the responses that have arrived into the poll. Throws a failure only if the poll is still empty. */
  #collectResponses(poll: Poll): void {
    if (poll.signal.aborted) return;
    const wanted = new Map(poll.cursors.map((cursor) => [formatPosition(cursor), cursor]));
    const failures: unknown[] = [];
    for (const [leader, { cursors, outcome }] of this.#fetches) {
      if (!outcome) continue;
      this.#fetches.delete(leader);
      const current = cursors.map((cursor) => wanted.get(formatPosition(cursor)));
      if (outcome.status === 'fulfilled') addSlices(poll, current, outcome.value);
      else if (current.every(Boolean)) failures.push(outcome.reason);
    }
    if (failures.length === 0) return;
    if (!isDone(poll)) throw failures[0];
    this.#cluster.clearMetadata();
  }
}

function addSlices(poll: Poll, cursors: ReadonlyArray<Position | undefined>, slices: readonly LogSlice[]): void {
  for (const slice of slices) {
    const cursor = cursors.find((one) => one?.topic === slice.topic && one.partition === slice.partition);
    if (cursor) poll.slices.set(cursor, slice);
  }
}

function isDone({ signal, slices }: Poll): boolean {
  return signal.aborted || [...slices].some(([cursor, slice]) => slice.next > cursor.offset);
}

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
