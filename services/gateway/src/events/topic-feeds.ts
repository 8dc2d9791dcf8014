import type { EventDocument, Topic } from '@berth/api';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';
import { eventDocumentsOf, type Log, type LogSlice, TopicTail } from '@berth/transport';

export interface Subscriber {
  push(events: readonly EventDocument[]): void;
  /** Called when no more events will come. */
  end(reason: string): void;
}

/** Fans the records of each topic out to its subscribers, with one log reader for each topic that has any. */
export class TopicFeeds {
  readonly #log: Log;
  readonly #context: Context;
  readonly #feeds = new Map<Topic, TopicFeed>();

  constructor(log: Log, context: Context) {
    this.#log = log;
    this.#context = context;
  }

  /** Resolves once the subscriber is sure to get every record appended from then on, or has been ended. */
  subscribe(topic: Topic, subscriber: Subscriber): Promise<void> {
    const running = this.#feeds.get(topic);
    const feed = running && !running.hasEnded ? running : new TopicFeed(this.#log, topic, this.#context);
    this.#feeds.set(topic, feed);
    return feed.subscribe(subscriber);
  }

  unsubscribe(subscriber: Subscriber): void {
    for (const feed of this.#feeds.values()) feed.unsubscribe(subscriber);
  }
}

/** Reads one topic until its last subscriber leaves, or until an outage, which must not look like an idle cell. */
class TopicFeed {
  readonly #subscribers = new Set<Subscriber>();
  readonly #stop = new AbortController();
  readonly #connected: Notifier;
  #isConnected = false;

  constructor(log: Log, topic: Topic, context: Context) {
    this.#connected = new Notifier(context.clock);
    const onConnected = (): void => {
      this.#isConnected = true;
      this.#connected.notify();
    };
    const onDisconnected = ({ message }: Error): void => {
      if (!context.signal.aborted) this.#end(`can't read ${topic} from ${log.name}: ${message}`);
    };
    const onSlices = (slices: readonly LogSlice[]): void => this.#broadcast(slices);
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

  async subscribe(subscriber: Subscriber): Promise<void> {
    this.#subscribers.add(subscriber);
    if (!this.#isConnected) await this.#connected.wait(this.#stop.signal);
  }

  unsubscribe(subscriber: Subscriber): void {
    if (this.#subscribers.delete(subscriber) && this.#subscribers.size === 0) this.#stop.abort();
  }

  #broadcast(slices: readonly LogSlice[]): void {
    for (const events of slices.map(eventDocumentsOf))
      for (const subscriber of this.#subscribers) subscriber.push(events);
  }

  #end(reason: string): void {
    for (const subscriber of this.#subscribers) subscriber.end(reason);
    this.#subscribers.clear();
    this.#stop.abort();
  }
}
