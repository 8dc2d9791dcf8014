import { formatPosition, type Result, splitPosition, traceOf, traceOfMessage } from '@berth/contracts';
import { type Log, type Slice, Tail } from '@berth/log';
import { Bell, type Context, persist, runTogether } from '@berth/runtime';
import { NoAnswer } from './errors.ts';
import type { MessageRecord } from './outgoing.ts';
import { Parcel } from './parcel.ts';
import { resultsIn } from './results.ts';

/** An append takes parcels until it passes either of the first two. A parcel is never split. */
const APPEND_CHARACTERS = 1024 * 1024;
const MOST_IN_FLIGHT = 10_000;
const MOST_QUEUED_PARCELS = 100_000;

const UNSENT = 'the message was not sent';
const UNDECIDED = 'the message may still take effect';

export interface ExchangeOptions {
  readonly log: Log;
  /** How long a message may wait for its result. 30 s by default. */
  readonly timeoutMs?: number;
  /** How long one poll of `results` lasts, and so how soon an added partition is noticed. 5 s by default. */
  readonly idleMs?: number;
  /** Hears the results that answer none of this client's messages: other callers', and later news of its own. */
  readonly onOtherResult?: (result: Result) => void;
  /** Hears every result, its own too. */
  readonly onResult?: (result: Result) => void;
}

export interface Delivery {
  readonly results: ReadonlyArray<Result | undefined>;
  readonly failure?: Error;
}

/** Appends the records of any number of senders, one append at a time, and pairs each with its result. */
export class Exchange {
  readonly #log: Log;
  readonly #timeoutMs: number;
  readonly #idleMs: number | undefined;
  readonly #onOtherResult: ExchangeOptions['onOtherResult'];
  readonly #onResult: ExchangeOptions['onResult'];
  readonly #context: Context;
  readonly #bell: Bell;
  readonly #queued = new Set<Parcel>();
  readonly #sent = new Set<Parcel>();
  /** By position: ids repeat, and a bad message may have none. */
  readonly #awaited = new Map<string, { readonly parcel: Parcel; readonly index: number }>();
  #appending: Promise<void> | undefined;
  #reachable = false;
  #stopped = false;

  constructor(
    { log, timeoutMs = 30_000, idleMs, onOtherResult, onResult }: ExchangeOptions,
    context: Context,
  ) {
    this.#log = log;
    this.#timeoutMs = timeoutMs;
    this.#idleMs = idleMs;
    this.#onOtherResult = onOtherResult;
    this.#onResult = onResult;
    this.#context = context;
    this.#bell = new Bell(context.clock);
  }

  get reachable(): boolean {
    return this.#reachable;
  }

  whenReachable(): Promise<void> {
    return this.#bell.until(() => this.#reachable, this.#context.signal);
  }

  async run(): Promise<void> {
    try {
      await runTogether(this.#context, [(context) => this.#tail(context), (context) => this.#drain(context)]);
    } finally {
      this.#stopped = true;
      this.#reachable = false;
      for (const parcel of this.#queued) parcel.end(unavailable(`stopping; ${UNSENT}`));
      for (const parcel of this.#sent) parcel.end(unavailable(`stopping; ${UNDECIDED}`));
    }
  }

  /** Records that are still queued when the signal aborts are never sent. */
  async deliver(records: readonly MessageRecord[], signal?: AbortSignal): Promise<Delivery> {
    signal?.throwIfAborted();
    if (records.length === 0) return { results: [] };
    if (this.#stopped) throw unavailable(`stopping; ${UNSENT}`);
    if (this.#queued.size >= MOST_QUEUED_PARCELS)
      throw unavailable(`too many messages are waiting; ${UNSENT}`);
    return new Promise((resolve) => {
      const cancelTimeout = this.#context.clock.after(this.#timeoutMs, () =>
        parcel.end(this.#overdue(parcel)),
      );
      const withdraw = (): void => parcel.end(signal?.reason);
      signal?.addEventListener('abort', withdraw);
      const parcel: Parcel = new Parcel(records, (failure) => {
        cancelTimeout();
        signal?.removeEventListener('abort', withdraw);
        this.#forget(parcel);
        resolve({ results: parcel.results, failure });
      });
      this.#queued.add(parcel);
      this.#bell.ring();
    });
  }

  async #tail(context: Context): Promise<void> {
    const onReach = (reachable: boolean): void => {
      this.#reachable = reachable;
      this.#bell.ring();
    };
    await persist(this.#log.name, () => this.#log.connect(), context);
    await new Tail(
      {
        log: this.#log,
        topic: 'results',
        idleMs: this.#idleMs,
        onReached: () => onReach(true),
        onLost: () => onReach(false),
        onSlices: (slices) => this.#match(slices),
      },
      context,
    ).run();
  }

  /** Nothing is appended before the tail has its place, so no result can be missed. */
  async #drain({ signal }: Context): Promise<void> {
    const canAppend = (): boolean =>
      this.#reachable && this.#queued.size > 0 && this.#awaited.size < MOST_IN_FLIGHT;
    while (!signal.aborted) {
      await this.#bell.until(canAppend, signal);
      this.#appending = this.#append(this.#takeParcels());
      await this.#appending;
    }
  }

  #takeParcels(): Parcel[] {
    const taken: Parcel[] = [];
    let [inFlight, characters] = [this.#awaited.size, 0];
    for (const parcel of this.#queued) {
      if (inFlight >= MOST_IN_FLIGHT || characters >= APPEND_CHARACTERS) break;
      inFlight += parcel.records.length;
      for (const { value } of parcel.records) characters += value.length;
      this.#queued.delete(parcel);
      this.#sent.add(parcel);
      taken.push(parcel);
    }
    return taken;
  }

  /** A failed append is not repeated: it may have landed, and a second copy of a command could undo a later one. */
  async #append(parcels: readonly Parcel[]): Promise<void> {
    try {
      const positions = (await this.#log.append(parcels.flatMap(({ records }) => records))).map(
        formatPosition,
      );
      let start = 0;
      for (const parcel of parcels) {
        this.#await(parcel, positions.slice(start, start + parcel.records.length));
        start += parcel.records.length;
      }
    } catch (error) {
      const failure = unavailable(
        `can't write to ${this.#log.name} (${(error as Error).message}); ${UNDECIDED}`,
      );
      for (const parcel of parcels) parcel.end(failure);
    }
  }

  #await(parcel: Parcel, positions: readonly string[]): void {
    if (parcel.ended) return;
    parcel.positions = positions;
    for (const [index, position] of positions.entries()) this.#awaited.set(position, { parcel, index });
    const { logger } = this.#context;
    if (!logger.isLevelEnabled('debug')) return;
    for (const [index, { value }] of parcel.records.entries())
      logger.debug(traceOfMessage(JSON.parse(value), positions[index]), 'sent');
  }

  async #match(slices: readonly Slice[]): Promise<void> {
    // A result can be read before its message's append is acknowledged, and only that tells its position.
    await this.#appending;
    if (this.#awaited.size === 0 && !this.#onOtherResult && !this.#onResult) return;
    for (const result of resultsIn(slices)) this.#accept(result);
    this.#bell.ring();
  }

  #accept(result: Result): void {
    this.#onResult?.(result);
    const { record, index: boot } = splitPosition(result.position ?? '');
    const awaited = this.#awaited.get(record);
    if (!awaited) {
      this.#onOtherResult?.(result);
      return;
    }
    const { logger } = this.#context;
    if (logger.isLevelEnabled('debug')) logger.debug(traceOf(result), 'got its result');
    if (awaited.parcel.answer(awaited.index, boot, result)) this.#awaited.delete(record);
  }

  #forget(parcel: Parcel): void {
    this.#queued.delete(parcel);
    this.#sent.delete(parcel);
    for (const position of parcel.positions) this.#awaited.delete(position);
    this.#bell.ring();
  }

  #overdue(parcel: Parcel): NoAnswer {
    const queued = this.#queued.has(parcel);
    const fate = queued ? UNSENT : UNDECIDED;
    if (!this.#reachable) return unavailable(`can't reach ${this.#log.name}; ${fate}`);
    if (queued) return unavailable(`too many earlier messages are unanswered; ${fate}`);
    const topic = parcel.records[parcel.results.indexOf(undefined)]?.topic;
    const suspect = topic === 'requests' ? 'the scheduler or placement-state' : 'placement-state';
    const silence = `no answer within ${this.#timeoutMs / 1000} s`;
    return new NoAnswer('timeout', `${silence}: ${suspect} is probably not running in this cell; ${fate}`);
  }
}

function unavailable(message: string): NoAnswer {
  return new NoAnswer('unavailable', message, { unsent: message.endsWith(UNSENT) });
}
