import { PassThrough } from 'node:stream';
import { type EventDocument, type MissedDocument, stringifyJson } from '@berth/api';
import type { Clock } from '@berth/base';
import type { Principal } from '@berth/base/service';
import { eventVisibleTo } from '../access/events.ts';
import type { HttpError } from '../http/http-error.ts';

/** With this much unsent data, events are dropped until the client catches up. */
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const KEEP_ALIVE_MS = 15_000;

/** Most subscribers see an event unchanged, so its serialized frame is shared. */
const frames = new WeakMap<EventDocument, string>();

/** The server-sent events for one HTTP client. A slow client loses events, and never blocks the feed. */
export class EventStream {
  readonly body = new PassThrough({ writableHighWaterMark: MAX_BACKLOG_BYTES });
  readonly #principal: Principal;
  readonly #clock: Clock;
  #cancelKeepAlive: (() => void) | undefined;
  #missed = 0;
  /** The reason why the stream was ended, if it was. */
  failure: HttpError | undefined;

  constructor(principal: Principal, clock: Clock) {
    this.#principal = principal;
    this.#clock = clock;
    this.#keepAlive();
    this.body.on('drain', () => this.#reportMissed()).on('close', () => this.#cancelKeepAlive?.());
  }

  push(events: readonly EventDocument[]): void {
    const visible = events.flatMap((event) => eventVisibleTo(this.#principal, event) ?? []);
    if (this.body.writableNeedDrain) this.#missed += visible.length;
    else if (visible.length > 0) this.#write(visible.map(frameOf).join(''));
  }

  end(failure: HttpError): void {
    this.failure ??= failure;
    this.#reportMissed();
    this.#write(namedFrame('end', this.failure.body));
    this.body.end();
  }

  /** A periodic SSE comment stops proxies from closing an idle stream. The first one also flushes the headers. */
  #keepAlive(): void {
    if (!this.body.writableNeedDrain) this.#write(': listening\n\n');
    this.#cancelKeepAlive = this.#clock.after(KEEP_ALIVE_MS, () => this.#keepAlive());
  }

  #reportMissed(): void {
    const notice: MissedDocument = { missed: this.#missed };
    this.#missed = 0;
    if (notice.missed > 0) this.#write(namedFrame('missed', notice));
  }

  #write(text: string): void {
    if (this.body.writable) this.body.write(text);
  }
}

function frameOf(event: EventDocument): string {
  const frame = frames.get(event) ?? `data: ${stringifyJson(event)}\n\n`;
  frames.set(event, frame);
  return frame;
}

function namedFrame(name: string, data: object): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}
