import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { JsonTopic } from '@berth/api';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';
import { eventDocumentsOf, type Log, type LogReader, type LogSlice, TopicTail } from '@berth/transport';
import { unavailable } from '../http/http-error.ts';
import type { EventStream } from './event-stream.ts';

const REPLAY_POLL_MS = 1000;

/**
 * Fans the records of one topic out to its subscribers from one log reader. It ends when its last subscriber leaves, or
 * at an outage, which must not look like an idle cell.
 */
export class TopicFeed {
  readonly #log: Log;
  readonly #topic: JsonTopic;
  /** With the offsets at which each joined the feed, which may be ahead of it. Undefined until it has joined. */
  readonly #subscribers = new Map<EventStream, number[] | undefined>();
  readonly #stop = new AbortController();
  readonly #connected: Notifier;
  /** The next offsets that it will push. Empty until it is connected. */
  readonly #offsets: number[] = [];

  constructor(log: Log, topic: JsonTopic, context: Context) {
    this.#log = log;
    this.#topic = topic;
    this.#connected = new Notifier(context.clock);
    // Each subscriber that waits for the connection adds a listener.
    setMaxListeners(0, this.#stop.signal);
    const onConnected = (offsets: readonly number[]): void => {
      this.#offsets.push(...offsets.slice(this.#offsets.length));
      this.#connected.notify();
    };
    const onDisconnected = (error: Error): void => {
      if (!context.signal.aborted) this.#end(this.#outage(error));
    };
    const onSlices = (slices: readonly LogSlice[]): void => {
      for (const slice of slices) this.#push(slice);
    };
    void runUntilFirstExit(context, [
      (inner) => new TopicTail({ log, topic, onConnected, onDisconnected, onSlices }, inner).run(),
      ({ clock, signal }) => new Notifier(clock).wait(AbortSignal.any([signal, this.#stop.signal])),
    ])
      .catch(onDisconnected)
      .then(() => this.#end('the gateway is stopping'));
  }

  get hasEnded(): boolean {
    return this.#stop.signal.aborted;
  }

  /** Resolves once the subscriber has its position in the topic, or has been ended. It gets nothing before `start`. */
  async subscribe(subscriber: EventStream): Promise<void> {
    this.#subscribers.set(subscriber, undefined);
    if (this.#offsets.length === 0) await this.#connected.wait(this.#stop.signal);
    subscriber.offsetsOf(this.#topic, this.#offsets);
  }

  /** A subscriber that is behind the feed first reads by itself, at its own pace. */
  async start(subscriber: EventStream, signal: AbortSignal): Promise<void> {
    const topic = this.#topic;
    const offsets = (): number[] => subscriber.offsetsOf(topic, this.#offsets);
    let reader: LogReader | undefined;
    try {
      while (this.#subscribers.has(subscriber) && offsets().some((offset, at) => offset < (this.#offsets[at] ?? 0))) {
        reader ??= this.#log.reader();
        const cursors = offsets().map((offset, partition) => ({ topic, partition, offset }));
        for (const slice of await reader.poll(cursors, REPLAY_POLL_MS, signal)) {
          await setImmediate();
          if (subscriber.body.writableNeedDrain) {
            // An open reader would make an embedded cell keep every later record, for a client that may never read on.
            await reader?.close();
            reader = undefined;
          }
          await subscriber.untilRoom(signal);
          subscriber.push(slice, eventDocumentsOf(slice));
        }
      }
      if (this.#subscribers.has(subscriber)) this.#subscribers.set(subscriber, [...offsets()]);
    } catch (error) {
      if (!signal.aborted) subscriber.end(unavailable(this.#outage(error as Error)));
    } finally {
      await reader?.close();
    }
  }

  unsubscribe(subscriber: EventStream): void {
    if (this.#subscribers.delete(subscriber) && this.#subscribers.size === 0) this.#stop.abort();
  }

  #push(slice: LogSlice): void {
    const { partition, next } = slice;
    const events = eventDocumentsOf(slice);
    this.#offsets[partition] = next;
    for (const [subscriber, joinedAt] of this.#subscribers) {
      const first = joinedAt?.[partition] ?? 0;
      if (!joinedAt || next < first) continue;
      subscriber.push(slice, first > 0 ? events.filter(({ offset }) => offset >= first) : events);
      // If Kafka loses records, it uses their offsets again.
      joinedAt[partition] = 0;
    }
  }

  #outage({ message }: Error): string {
    return `can't read ${this.#topic} from ${this.#log.name}: ${message}`;
  }

  #end(reason: string): void {
    for (const subscriber of this.#subscribers.keys()) subscriber.end(unavailable(reason));
    this.#subscribers.clear();
    this.#stop.abort();
  }
}
