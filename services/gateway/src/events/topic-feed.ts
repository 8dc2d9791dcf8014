import { setMaxListeners } from 'node:events';
import type { Topic } from '@berth/api';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';
import { eventDocumentsOf, type Log, type LogSlice, TopicTail } from '@berth/transport';
import { unavailable } from '../http/http-error.ts';
import type { EventStream } from './event-stream.ts';

/**
 * Fans the records of one topic out to its subscribers from one log reader. It ends when its last subscriber leaves, or
 * at an outage, which must not look like an idle cell.
 */
export class TopicFeed {
  readonly #subscribers = new Set<EventStream>();
  readonly #stop = new AbortController();
  readonly #connected: Notifier;
  #isConnected = false;

  constructor(log: Log, topic: Topic, context: Context) {
    this.#connected = new Notifier(context.clock);
    // Each subscriber that waits for the connection adds a listener.
    setMaxListeners(0, this.#stop.signal);
    const onConnected = (): void => {
      this.#isConnected = true;
      this.#connected.notify();
    };
    const onDisconnected = ({ message }: Error): void => {
      if (!context.signal.aborted) this.#end(`can't read ${topic} from ${log.name}: ${message}`);
    };
    const onSlices = (slices: readonly LogSlice[]): void => {
      for (const events of slices.map(eventDocumentsOf))
        for (const subscriber of this.#subscribers) subscriber.push(events);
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

  /** Resolves once the subscriber is sure to get every record appended from then on, or has been ended. */
  async subscribe(subscriber: EventStream): Promise<void> {
    this.#subscribers.add(subscriber);
    if (!this.#isConnected) await this.#connected.wait(this.#stop.signal);
  }

  unsubscribe(subscriber: EventStream): void {
    if (this.#subscribers.delete(subscriber) && this.#subscribers.size === 0) this.#stop.abort();
  }

  #end(reason: string): void {
    for (const subscriber of this.#subscribers) subscriber.end(unavailable(reason));
    this.#subscribers.clear();
    this.#stop.abort();
  }
}
