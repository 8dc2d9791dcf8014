import { type EventDocument, formatCount, formatList, type Result, stringifyJson } from '@berth/api';
import type { JSX } from 'preact';
import type { EventStreamState, ReceivedEvent } from '../api/use-events.ts';
import { formatTime } from './format.ts';
import { Badge } from './labels.tsx';
import { ApiErrorNotice } from './loaded.tsx';
import { clausesOf, periodOf, subjectOf } from './results.tsx';

const MAX_SUMMARY_LENGTH = 240;

/** Only Berth writes to `results`, so its records are trusted. A record on another topic can hold anything. */
export function resultIn({ topic, value }: EventDocument): Result | undefined {
  return topic === 'results' && fieldOf(value, 'type') === 'result' ? (value as Result) : undefined;
}

function fieldOf(value: unknown, field: string): string | undefined {
  const found: unknown = Object(value)[field];
  return typeof found === 'string' ? found.slice(0, MAX_SUMMARY_LENGTH) : undefined;
}

interface EventListProps {
  readonly stream: EventStreamState;
  readonly empty: string;
  readonly row?: (event: ReceivedEvent) => JSX.Element;
}

export function EventList({ stream, empty, row = eventLine }: EventListProps): JSX.Element {
  const { events, missed, failure } = stream;
  if (failure?.status === 403) return <ApiErrorNotice failure={failure} />;
  return (
    <>
      {failure && (
        <p class="stale-note">Disconnected, because {failure.message}. Events until it is back are missed.</p>
      )}
      {missed > 0 && <p class="stale-note">This page fell behind, and missed {formatCount(missed, 'record')}.</p>}
      {events.length === 0 && !failure && <p class="empty">{empty}</p>}
      <ol class="events">
        {events.map((event) => (
          <li key={event.serial}>{row(event)}</li>
        ))}
      </ol>
    </>
  );
}

export function eventLine(event: ReceivedEvent): JSX.Element {
  const result = resultIn(event);
  const summary = result ? resultSummary(result) : recordSummary(event.value);
  return (
    <span class="event">
      <time>{formatTime(event.arrivedAt)}</time>
      <Badge status={result?.status ?? fieldOf(event.value, 'type') ?? event.topic} />
      <span>{result ? subjectOf(result) : event.key}</span>
      <span class="note" title={summary}>
        {summary}
      </span>
    </span>
  );
}

function resultSummary(result: Result): string {
  const { placements = [], moves = [], reason, cause, dryRun } = result;
  return [
    dryRun && 'dry run',
    placements.length > 0 && `on ${formatList([...new Set(placements.map(({ host }) => host))])}`,
    formatList(moves.map(({ from, to }) => `from ${from} to ${to}`)),
    periodOf(result),
    // The last clause names the rule that removed the last hosts.
    reason && `${reason.code}: ${clausesOf(reason).at(-1)}`,
    cause &&
      [cause.type, cause.workload && `for ${cause.workload}`, cause.provider && `of ${cause.provider}`]
        .filter(Boolean)
        .join(' '),
  ]
    .filter(Boolean)
    .join('; ');
}

function recordSummary(value: unknown): string {
  if (value === null) return 'no value';
  return fieldOf(Object(value).reason, 'message') ?? stringifyJson(value).slice(0, MAX_SUMMARY_LENGTH);
}
