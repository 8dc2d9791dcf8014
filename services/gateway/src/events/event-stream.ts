import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { type EventDocument, type JsonTopic, type MissedDocument, stringifyJson } from '@berth/api';
import { type Clock, getOrInsert } from '@berth/base';
import type { Principal } from '@berth/base/service';
import type { LogSlice } from '@berth/transport';
import type { CursorCipher } from '../access/cursor-cipher.ts';
import { eventVisibleTo } from '../access/events.ts';
import type { HttpError } from '../http/http-error.ts';
import { encodePosition, type StreamPosition } from './stream-position.ts';

/** With this much unsent data, events are dropped until the client catches up. */
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const KEEP_ALIVE_MS = 15_000;

/** Most subscribers see an event unchanged, so its JSON is shared. */
const texts = new WeakMap<EventDocument, string>();

/** The server-sent events for one HTTP client. A slow client loses events, and never blocks the feed. */
export class EventStream {
  readonly body = new PassThrough({ writableHighWaterMark: MAX_BACKLOG_BYTES });
  readonly #principal: Principal;
  readonly #cipher: CursorCipher;
  readonly #position: StreamPosition;
  readonly #clock: Clock;
  #cancelKeepAlive: (() => void) | undefined;
  #missed = 0;
  /** The reason why the stream was ended, if it was. */
  failure: HttpError | undefined;

  constructor(principal: Principal, cipher: CursorCipher, position: StreamPosition, clock: Clock) {
    this.#principal = principal;
    this.#cipher = cipher;
    this.#position = position;
    this.#clock = clock;
    this.body.on('drain', () => this.#reportMissed()).on('close', () => this.#cancelKeepAlive?.());
  }

  /** The next offset of each partition. A topic that the stream doesn't resume starts at `start`. */
  offsetsOf(topic: JsonTopic, start: readonly number[]): number[] {
    const offsets = getOrInsert(this.#position, topic, () => [...start]);
    // A partition that was added since is read from its beginning.
    while (offsets.length < start.length) offsets.push(0);
    return offsets;
  }

  /** Takes the events of a slice, which must begin at the stream's position. */
  push({ topic, partition, next, expired }: Omit<LogSlice, 'records'>, events: readonly EventDocument[]): void {
    const offsets = this.#position.get(topic as JsonTopic) as number[];
    while (offsets.length <= partition) offsets.push(0);
    let frames = '';
    if (expired > 0) {
      offsets[partition] = (offsets[partition] as number) + expired;
      // The number of offsets would tell a tenant how busy the others are.
      frames += this.#missedFrame({ missed: this.#principal.tenant === undefined ? expired : 0, expired: true });
    }
    for (const event of events) {
      const visible = eventVisibleTo(this.#principal, event);
      offsets[partition] = event.offset + 1;
      if (visible && this.body.writableNeedDrain) this.#missed += 1;
      else if (visible) frames += `data: ${textOf(visible)}\nid: ${this.#id}\n\n`;
    }
    offsets[partition] = next;
    if (frames) this.#write(frames);
  }

  /** Resolves when `push` would drop nothing. */
  async untilRoom(signal: AbortSignal): Promise<void> {
    while (this.body.writableNeedDrain) await once(this.body, 'drain', { signal });
  }

  end(failure: HttpError): void {
    this.failure ??= failure;
    this.#reportMissed();
    this.#write(`event: end\ndata: ${JSON.stringify(failure.body)}\n\n`);
    this.body.end();
  }

  /**
   * A periodic comment stops proxies from closing an idle stream, and the first one flushes the headers. Its id lets a
   * client resume that has seen no event lately. The comment repeats it, as some parsers drop an id without data.
   */
  keepAlive(): void {
    if (!this.body.writable) return;
    const id = this.#id;
    if (!this.body.writableNeedDrain) this.#write(`: listening at ${id}\nid: ${id}\n\n`);
    this.#cancelKeepAlive = this.#clock.after(KEEP_ALIVE_MS, () => this.keepAlive());
  }

  get #id(): string {
    return this.#cipher.encode(encodePosition(this.#position));
  }

  #reportMissed(): void {
    const missed = this.#missed;
    this.#missed = 0;
    if (missed > 0) this.#write(this.#missedFrame({ missed }));
  }

  #missedFrame(data: MissedDocument): string {
    return `event: missed\ndata: ${JSON.stringify(data)}\nid: ${this.#id}\n\n`;
  }

  #write(text: string): void {
    if (this.body.writable) this.body.write(text);
  }
}

function textOf(event: EventDocument): string {
  const text = texts.get(event) ?? stringifyJson(event);
  texts.set(event, text);
  return text;
}
