import type { EventDocument, Topic } from '@berth/contracts';
import { eventsIn, type Log, type Slice, Tail } from '@berth/log';
import { Bell, type Context, runTogether } from '@berth/runtime';

export interface Listener {
  hear(events: readonly EventDocument[]): void;
  /** Nothing more will come, for this reason. */
  end(why: string): void;
}

/** One reader for each topic that somebody listens to, however many do. */
export class Feeds {
  readonly #log: Log;
  readonly #context: Context;
  readonly #feeds = new Map<Topic, Feed>();

  constructor(log: Log, context: Context) {
    this.#log = log;
    this.#context = context;
  }

  /** Resolves once the listener will hear all that is appended from then on, or has been ended. */
  join(topic: Topic, listener: Listener): Promise<void> {
    const running = this.#feeds.get(topic);
    const feed = running && !running.over ? running : new Feed(this.#log, topic, this.#context);
    this.#feeds.set(topic, feed);
    return feed.join(listener);
  }

  leave(listener: Listener): void {
    for (const feed of this.#feeds.values()) feed.leave(listener);
  }
}

/** It ends with its last listener, or at an outage: a stream that stayed open would look like an idle cell. */
class Feed {
  readonly #listeners = new Set<Listener>();
  readonly #stop = new AbortController();
  readonly #changed: Bell;
  #reached = false;

  constructor(log: Log, topic: Topic, context: Context) {
    this.#changed = new Bell(context.clock);
    const onReached = (): void => {
      this.#reached = true;
      this.#changed.ring();
    };
    const onLost = ({ message }: Error): void => {
      if (!context.signal.aborted) this.#end(`can't read ${topic} from ${log.name}: ${message}`);
    };
    const onSlices = (slices: readonly Slice[]): void => this.#tell(slices);
    void runTogether(context, [
      (inner) => new Tail({ log, topic, onReached, onLost, onSlices }, inner).run(),
      ({ clock, signal }) => new Bell(clock).wait(AbortSignal.any([signal, this.#stop.signal])),
    ])
      .catch(onLost)
      .then(() => this.#end('the gateway is stopping'));
  }

  get over(): boolean {
    return this.#stop.signal.aborted;
  }

  async join(listener: Listener): Promise<void> {
    this.#listeners.add(listener);
    if (!this.#reached) await this.#changed.wait(this.#stop.signal);
  }

  leave(listener: Listener): void {
    if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.#stop.abort();
  }

  #tell(slices: readonly Slice[]): void {
    for (const events of slices.map(eventsIn)) for (const listener of this.#listeners) listener.hear(events);
  }

  #end(why: string): void {
    for (const listener of this.#listeners) listener.end(why);
    this.#listeners.clear();
    this.#stop.abort();
  }
}
