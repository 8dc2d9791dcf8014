import { PassThrough } from 'node:stream';
import { eventShownTo, type Grant } from '@berth/access';
import type { EventDocument, MissedDocument } from '@berth/contracts';
import type { Clock } from '@berth/runtime';
import type { Listener } from './feeds.ts';
import { HttpError } from './http-error.ts';

/** With this much unsent, a listener misses events until it has caught up. */
const BACKLOG_BYTES = 4 * 1024 * 1024;
const KEEP_ALIVE_MS = 15_000;

/** Most listeners see an event as it is, and so share its text. */
const frames = new WeakMap<EventDocument, string>();

/** One listener's server-sent events. It never makes a feed wait. */
export class EventStream implements Listener {
  readonly body = new PassThrough({ writableHighWaterMark: BACKLOG_BYTES });
  readonly #grant: Grant;
  readonly #clock: Clock;
  #cancelKeepAlive: (() => void) | undefined;
  #missed = 0;
  #failure: HttpError | undefined;

  constructor(grant: Grant, clock: Clock) {
    this.#grant = grant;
    this.#clock = clock;
    this.#keepAlive();
    this.body.on('drain', () => this.#tellMissed()).on('close', () => this.#cancelKeepAlive?.());
  }

  /** Why it was ended, if it was. */
  get failure(): HttpError | undefined {
    return this.#failure;
  }

  hear(events: readonly EventDocument[]): void {
    const shown = events.flatMap((event) => eventShownTo(this.#grant, event) ?? []);
    if (this.body.writableNeedDrain) this.#missed += shown.length;
    else if (shown.length > 0) this.#write(shown.map(frameOf).join(''));
  }

  end(why: string): void {
    this.#failure ??= new HttpError(503, 'unavailable', why);
    this.#tellMissed();
    this.#write(namedFrame('end', this.#failure.body));
    this.body.end();
  }

  /** A comment now and then keeps proxies from closing a quiet stream. The first one sends the headers. */
  #keepAlive(): void {
    if (!this.body.writableNeedDrain) this.#write(': listening\n\n');
    this.#cancelKeepAlive = this.#clock.after(KEEP_ALIVE_MS, () => this.#keepAlive());
  }

  #tellMissed(): void {
    const notice: MissedDocument = { missed: this.#missed };
    this.#missed = 0;
    if (notice.missed > 0) this.#write(namedFrame('missed', notice));
  }

  #write(text: string): void {
    if (this.body.writable) this.body.write(text);
  }
}

function frameOf(event: EventDocument): string {
  const frame = frames.get(event) ?? `data: ${JSON.stringify(event)}\n\n`;
  frames.set(event, frame);
  return frame;
}

function namedFrame(name: string, data: object): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}
