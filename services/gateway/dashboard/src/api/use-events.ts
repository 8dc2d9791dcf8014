import { type ErrorDocument, type EventDocument, type MissedDocument, parseJson, type Topic } from '@berth/api';
import { type EventSourceMessage, EventSourceParserStream } from 'eventsource-parser/stream';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, request } from './requests.ts';

export const MAX_EVENTS = 200;
/** Events are buffered, or a busy topic would re-render the page for every record. */
const RENDER_INTERVAL_MS = 250;
const RECONNECT_MS = 2000;

export interface ReceivedEvent extends EventDocument {
  readonly serial: number;
  readonly arrivedAt: number;
}

export interface EventStreamState {
  /** Newest first. */
  readonly events: readonly ReceivedEvent[];
  /** The number of events that the gateway dropped because this page fell behind. */
  readonly missed: number;
  readonly connected: boolean;
  readonly failure?: ApiError;
}

let nextSerial = 0;

/** Keeps the topics' latest events that `accepts` passes. With no topics, it disconnects and keeps its events. */
export function useEvents(topics: readonly Topic[], accepts: (event: EventDocument) => boolean): EventStreamState {
  const [stream, setStream] = useState<EventStreamState>({ events: [], missed: 0, connected: false });
  const query = String(new URLSearchParams(topics.map((topic) => ['topic', topic])));
  // Changing the filter must not reconnect, which would lose the events in between.
  const filter = useRef(accepts);
  filter.current = accepts;
  useEffect(() => {
    if (query === '') return;
    const stop = new AbortController();
    let buffered: ReceivedEvent[] = [];
    const renderTimer = setInterval(() => {
      const newest = buffered.reverse();
      buffered = [];
      if (newest.length === 0) return;
      setStream((last) => ({ ...last, events: [...newest, ...last.events].slice(0, MAX_EVENTS) }));
    }, RENDER_INTERVAL_MS);
    const onConnection = (failure?: ApiError): void => setStream((last) => ({ ...last, connected: !failure, failure }));
    void follow(`v1/events?${query}`, stop.signal, onConnection, ({ event: kind, data }) => {
      if (kind === 'end') throw new ApiError((JSON.parse(data) as ErrorDocument).error.message, 503);
      if (kind === 'missed') {
        const { missed }: MissedDocument = JSON.parse(data);
        setStream((last) => ({ ...last, missed: last.missed + missed }));
      } else if (kind === undefined) {
        const event: EventDocument = parseJson(data);
        if (!filter.current(event)) return;
        if (buffered.push({ ...event, serial: nextSerial++, arrivedAt: Date.now() }) > MAX_EVENTS) buffered.shift();
      }
    });
    return () => {
      stop.abort();
      clearInterval(renderTimer);
      setStream((last) => ({ ...last, connected: false, failure: undefined }));
    };
  }, [query]);
  return stream;
}

/** Reads server-sent events, and reconnects until the signal aborts or the gateway answers 403. */
async function follow(
  path: string,
  signal: AbortSignal,
  onConnection: (failure?: ApiError) => void,
  onMessage: (message: EventSourceMessage) => void,
): Promise<void> {
  async function listen(): Promise<void> {
    const { body } = await request(path, { signal });
    onConnection();
    const messages = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    await messages?.pipeTo(new WritableStream({ write: onMessage }));
  }
  while (!signal.aborted) {
    const error = await listen().catch((error: unknown) => error);
    if (signal.aborted) return;
    const failure = error instanceof ApiError ? error : new ApiError('the stream broke off');
    onConnection(failure);
    if (failure.status === 403) return;
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
