import { counted, type EventDocument, listed, type Result } from '@berth/contracts';
import type { JSX } from 'preact';
import { formatTime } from '../format.ts';
import type { Arrival, Stream } from '../gateway/use-events.ts';
import { Badge } from './labels.tsx';
import { subjectOf } from './outcome.tsx';
import { clausesOf } from './reason.tsx';
import { Failure } from './shown.tsx';

const LONGEST_SUMMARY = 240;

/** Only Berth writes to `results`. A record of any other topic may be anything at all. */
export function resultIn({ topic, value }: EventDocument): Result | undefined {
  return topic === 'results' && fieldOf(value, 'type') === 'result' ? (value as Result) : undefined;
}

function fieldOf(value: unknown, field: string): string | undefined {
  const found: unknown = Object(value)[field];
  return typeof found === 'string' ? found.slice(0, LONGEST_SUMMARY) : undefined;
}

interface EventListProps {
  readonly stream: Stream;
  readonly empty: string;
  readonly row?: (event: Arrival) => JSX.Element;
}

export function EventList({
  stream: { events, missed, failure },
  empty,
  row = eventLine,
}: EventListProps): JSX.Element {
  if (failure?.status === 403) return <Failure failure={failure} />;
  return (
    <>
      {failure && (
        <p class="stale-note">Disconnected, because {failure.message}. Events until it is back are missed.</p>
      )}
      {missed > 0 && <p class="stale-note">This page fell behind, and missed {counted(missed, 'record')}.</p>}
      {events.length === 0 && !failure && <p class="empty">{empty}</p>}
      <ol class="events">
        {events.map((event) => (
          <li key={event.serial}>{row(event)}</li>
        ))}
      </ol>
    </>
  );
}

export function eventLine(event: Arrival): JSX.Element {
  const result = resultIn(event);
  const summary = result ? resultSummary(result) : recordSummary(event.value);
  return (
    <span class="event">
      <time>{formatTime(event.arrivedAt)}</time>
      <Badge word={result?.status ?? fieldOf(event.value, 'type') ?? event.topic} />
      <span>{result && !result.dryRun ? subjectOf(result) : event.key}</span>
      <span class="note" title={summary}>
        {summary}
      </span>
    </span>
  );
}

function resultSummary({ placements = [], moves = [], reason, dryRun }: Result): string {
  return [
    dryRun && 'dry run',
    placements.length > 0 && `on ${listed([...new Set(placements.map(({ host }) => host))])}`,
    listed(moves.map(({ from, to }) => `from ${from} to ${to}`)),
    // The last clause tells what was lacking in the end.
    reason && `${reason.code}: ${clausesOf(reason).at(-1)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

function recordSummary(value: unknown): string {
  if (value === null) return 'no value';
  return fieldOf(Object(value).reason, 'message') ?? JSON.stringify(value).slice(0, LONGEST_SUMMARY);
}
