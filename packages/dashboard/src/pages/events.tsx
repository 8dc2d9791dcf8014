import { type EventDocument, TOPICS, type Topic } from '@berth/contracts';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { address, setFilters } from '../addresses.ts';
import { type Arrival, MOST_EVENTS, useEvents } from '../gateway/use-events.ts';
import { EventList, eventLine } from '../parts/event-list.tsx';
import { PageHead } from '../parts/frames.tsx';

export function EventsPage(): JSX.Element {
  const { query } = address.value;
  const chosen = (query.get('topics') ?? 'results').split(',');
  const topics = TOPICS.filter((topic) => chosen.includes(topic));
  const search = query.get('search') ?? '';
  const [held, setHeld] = useState<readonly Arrival[]>();
  const wanted = (event: EventDocument): boolean => !search || mentions(event, search.toLowerCase());
  const stream = useEvents(topics, wanted);
  const events = (held ?? stream.events).filter((event) => topics.includes(event.topic) && wanted(event));
  const toggle = (topic: Topic): void =>
    setFilters({
      topics: TOPICS.filter((each) => topics.includes(each) !== (each === topic)).join() || 'none',
    });
  const state = held ? 'Paused' : stream.connected ? 'Listening' : 'Not listening';
  return (
    <>
      <PageHead
        title="Events"
        note={`${state}. It shows the latest ${MOST_EVENTS} records since this page opened.`}
      />
      <div class="card">
        <div class="toolbar">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by any text"
            value={search}
            onInput={({ currentTarget }) => setFilters({ search: currentTarget.value })}
          />
          <fieldset class="toggles" aria-label="Topics">
            {TOPICS.map((topic) => (
              <button
                key={topic}
                type="button"
                aria-pressed={topics.includes(topic)}
                onClick={() => toggle(topic)}
              >
                {topic}
              </button>
            ))}
          </fieldset>
          <button type="button" class="far" onClick={() => setHeld(held ? undefined : stream.events)}>
            {held ? 'Resume' : 'Pause'}
          </button>
        </div>
        <EventList
          stream={{ ...stream, events }}
          empty={topics.length > 0 ? 'Nothing has come yet.' : 'Choose a topic.'}
          row={(event) => <Record event={event} onOpen={() => setHeld(held ?? stream.events)} />}
        />
      </div>
    </>
  );
}

/** The text may be a piece of the JSON, or of a string in it, where quotes and backslashes are escaped. */
function mentions({ key, value }: EventDocument, text: string): boolean {
  const json = JSON.stringify([key, value]).toLowerCase();
  return json.includes(text) || json.includes(JSON.stringify(text).slice(1, -1));
}

/** Opening one pauses the list, which would otherwise carry it away. */
function Record({ event, onOpen }: { event: Arrival; onOpen: () => void }): JSX.Element {
  const [open, setOpen] = useState(false);
  const { topic, partition, offset, key, value } = event;
  function onToggle({ currentTarget }: { currentTarget: HTMLDetailsElement }): void {
    setOpen(currentTarget.open);
    if (currentTarget.open) onOpen();
  }
  return (
    <details onToggle={onToggle}>
      <summary>{eventLine(event)}</summary>
      {open && <pre>{JSON.stringify({ topic, partition, offset, key, value }, null, 2)}</pre>}
    </details>
  );
}
