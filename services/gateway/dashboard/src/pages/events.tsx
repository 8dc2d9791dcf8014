import { type EventDocument, stringifyJson, TOPICS, type Topic } from '@berth/api';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { MAX_EVENTS, type ReceivedEvent, useEvents } from '../api/use-events.ts';
import { pageLocation, pushQuery, replaceQuery } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { EventList, eventLine } from '../components/event-list.tsx';

export function EventsPage(): JSX.Element {
  const { query } = pageLocation.value;
  const selected = (query.get('topics') ?? 'results').split(',');
  const topics = TOPICS.filter((topic) => selected.includes(topic));
  const search = query.get('search') ?? '';
  const [paused, setPaused] = useState<readonly ReceivedEvent[]>();
  const matchesSearch = (event: EventDocument): boolean => !search || mentions(event, search.toLowerCase());
  const stream = useEvents(topics, matchesSearch);
  const events = (paused ?? stream.events).filter((event) => topics.includes(event.topic) && matchesSearch(event));
  const toggle = (topic: Topic): void =>
    pushQuery({ topics: TOPICS.filter((each) => topics.includes(each) !== (each === topic)).join() || 'none' });
  const state = paused ? 'Paused' : stream.connected ? 'Listening' : 'Not listening';
  return (
    <>
      <PageHeader title="Events" note={`${state}. It shows the latest ${MAX_EVENTS} records since this page opened.`} />
      <div class="card">
        <div class="toolbar">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by any text"
            value={search}
            onInput={({ currentTarget }) => replaceQuery({ search: currentTarget.value })}
          />
          <fieldset class="toggles" aria-label="Topics">
            {TOPICS.map((topic) => (
              <button key={topic} type="button" aria-pressed={topics.includes(topic)} onClick={() => toggle(topic)}>
                {topic}
              </button>
            ))}
          </fieldset>
          <button type="button" class="push-right" onClick={() => setPaused(paused ? undefined : stream.events)}>
            {paused ? 'Resume' : 'Pause'}
          </button>
        </div>
        <EventList
          stream={{ ...stream, events }}
          empty={
            topics.length === 0
              ? 'Choose a topic.'
              : search
                ? 'Nothing that matches has come yet.'
                : 'Nothing has come yet.'
          }
          row={(event) => <EventDetails event={event} onOpen={() => setPaused(paused ?? stream.events)} />}
        />
      </div>
    </>
  );
}

/** Matches the text against the raw JSON, both as typed and escaped as it would be inside a JSON string. */
function mentions({ key, value }: EventDocument, text: string): boolean {
  const json = stringifyJson([key, value]).toLowerCase();
  return json.includes(text) || json.includes(JSON.stringify(text).slice(1, -1));
}

/** An expandable event. Expanding it pauses the list, or new events would push it out of view. */
function EventDetails({ event, onOpen }: { event: ReceivedEvent; onOpen: () => void }): JSX.Element {
  const [open, setOpen] = useState(false);
  const { topic, partition, offset, key, value } = event;
  function onToggle({ currentTarget }: { currentTarget: HTMLDetailsElement }): void {
    setOpen(currentTarget.open);
    if (currentTarget.open) onOpen();
  }
  return (
    <details onToggle={onToggle}>
      <summary>{eventLine(event)}</summary>
      {open && <pre>{stringifyJson({ topic, partition, offset, key, value }, 2)}</pre>}
    </details>
  );
}
