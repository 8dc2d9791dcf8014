import type { ErrorDocument, EventDocument, MissedDocument, Topic } from '@berth/contracts';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { useEffect, useRef, useState } from 'preact/hooks';
import { CallFailure, call } from './calls.ts';

export const MOST_EVENTS = 200;
/** A busy topic would otherwise draw the page for every record. */
const DRAW_EVERY_MS = 250;
const RECONNECT_MS = 2000;

export interface Arrival extends EventDocument {
  readonly serial: number;
  readonly arrivedAt: number;
}

export interface Stream {
  /** Newest first. */
  readonly events: readonly Arrival[];
  /** How many the gateway has left out, because this page fell behind. */
  readonly missed: number;
  readonly connected: boolean;
  readonly failure?: CallFailure;
}

let arrivals = 0;

/** The latest of the topics' events that are wanted. Without topics it holds no connection, and keeps what it has. */
export function useEvents(topics: readonly Topic[], wanted: (event: EventDocument) => boolean): Stream {
  const [stream, setStream] = useState<Stream>({ events: [], missed: 0, connected: false });
  const query = String(new URLSearchParams(topics.map((topic) => ['topic', topic])));
  // A new filter must not open a new connection, which would miss the events in between.
  const filter = useRef(wanted);
  filter.current = wanted;
  useEffect(() => {
    if (query === '') return;
    const stop = new AbortController();
    let fresh: Arrival[] = [];
    const drawing = setInterval(() => {
      const newest = fresh.reverse();
      fresh = [];
      if (newest.length === 0) return;
      setStream((last) => ({ ...last, events: [...newest, ...last.events].slice(0, MOST_EVENTS) }));
    }, DRAW_EVERY_MS);
    void follow(`v1/events?${query}`, stop.signal, {
      onState: (failure) => setStream((last) => ({ ...last, connected: !failure, failure })),
      onMissed: (count) => setStream((last) => ({ ...last, missed: last.missed + count })),
      onEvent(event) {
        if (!filter.current(event)) return;
        if (fresh.push({ ...event, serial: arrivals++, arrivedAt: Date.now() }) > MOST_EVENTS) fresh.shift();
      },
    });
    return () => {
      stop.abort();
      clearInterval(drawing);
      setStream((last) => ({ ...last, connected: false, failure: undefined }));
    };
  }, [query]);
  return stream;
}

interface Listener {
  onState(failure?: CallFailure): void;
  onEvent(event: EventDocument): void;
  onMissed(count: number): void;
}

async function follow(path: string, signal: AbortSignal, listener: Listener): Promise<void> {
  while (!signal.aborted) {
    const ending = await listen(path, signal, listener).catch((error: unknown) => error);
    if (signal.aborted) return;
    const failure = ending instanceof CallFailure ? ending : new CallFailure('the stream broke off');
    listener.onState(failure);
    if (failure.status === 403) return;
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

async function listen(path: string, signal: AbortSignal, listener: Listener): Promise<void> {
  const { body } = await call(path, { signal });
  listener.onState();
  await body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write: ({ event, data }) => hear(event, JSON.parse(data), listener) }));
}

function hear(kind: string | undefined, data: unknown, { onEvent, onMissed }: Listener): void {
  if (kind === undefined) onEvent(data as EventDocument);
  else if (kind === 'missed') onMissed((data as MissedDocument).missed);
  else if (kind === 'end') throw new CallFailure((data as ErrorDocument).error.message, 503);
}
