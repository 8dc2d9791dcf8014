import type { ComponentChildren, JSX } from 'preact';
import { formatTime } from '../format.ts';
import type { CallFailure } from '../gateway/calls.ts';
import type { Reading } from '../gateway/use-reading.ts';
import { Empty, Notice } from './frames.tsx';

interface ShownProps<Data> {
  readonly reading: Reading<Data>;
  readonly children: (data: Data) => ComponentChildren;
}

/** What was read, marked if it is stale, or else why there is nothing. */
export function Shown<Data>({
  reading: { data, failure, readAt = 0 },
  children,
}: ShownProps<Data>): JSX.Element {
  if (data === undefined) return failure ? <Failure failure={failure} /> : <p class="empty">Loading…</p>;
  return (
    <div class={failure ? 'reading stale' : 'reading'}>
      {failure && (
        <p class="stale-note">
          Stale: as of {formatTime(readAt)}, because {failure.message}.
        </p>
      )}
      {children(data)}
    </div>
  );
}

export function Failure({ failure: { status, message } }: { failure: CallFailure }): JSX.Element {
  if (status === 404) return <Empty title="Not found">{message}</Empty>;
  if (status === 403) {
    return (
      <Notice tone="warn" title="Not allowed:">
        {message}. Sign out, and give a token whose role allows it.
      </Notice>
    );
  }
  return (
    <Notice tone="bad" title={status === 400 ? 'Invalid:' : 'Unavailable:'}>
      {message}.
    </Notice>
  );
}
