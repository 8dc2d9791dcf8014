import { type EventDocument, TOPICS, type Topic } from '@berth/contracts';
import type { JSX } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { type Arrival, MOST_EVENTS, useEvents } from '../gateway/use-events.ts';
import { EventList, eventLine } from '../parts/event-list.tsx';
import { PageHead } from '../parts/frames.tsx';

export function EventsPage(): JSX.Element {
  const [topics, setTopics] = useState<readonly Topic[]>(['results']);
  const [search, setSearch] = useState('');
  const [held, setHeld] = useState<readonly Arrival[]>();
  const wanted = useCallback(
    ({ key, value }: EventDocument) => !search || JSON.stringify([key, value]).toLowerCase().includes(search),
    [search],
  );
  const stream = useEvents(topics, wanted);
  const events = (held ?? stream.events).filter((event) => topics.includes(event.topic) && wanted(event));
  const toggle = (topic: Topic): void =>
    setTopics(TOPICS.filter((each) => topics.includes(each) !== (each === topic)));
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
            onInput={({ currentTarget }) => setSearch(currentTarget.value.toLowerCase())}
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
