import type { ComponentChildren, JSX } from 'preact';
import type { ApiError } from '../api/requests.ts';
import type { Polled } from '../api/use-polling.ts';
import { EmptyState, Notice } from './containers.tsx';
import { formatTime } from './format.ts';

interface LoadedProps<Data> {
  readonly polled: Polled<Data>;
  readonly children: (data: Data) => ComponentChildren;
}

/** Renders polled data, with a warning if it is stale. Without data, it shows the error or a loading message. */
export function Loaded<Data>({
  polled: { data, failure, readAt = 0, isForOtherPath },
  children,
}: LoadedProps<Data>): JSX.Element {
  if (data === undefined) return failure ? <ApiErrorNotice failure={failure} /> : <p class="empty">Loading…</p>;
  return (
    <div class={failure ? 'loaded stale' : 'loaded'} aria-busy={isForOtherPath}>
      {failure && (
        <p class="stale-note">
          Stale: as of {formatTime(readAt)}, because {failure.message}.
        </p>
      )}
      {children(data)}
    </div>
  );
}

export function ApiErrorNotice({ failure: { status, message } }: { failure: ApiError }): JSX.Element {
  if (status === 404) return <EmptyState title="Not found">{message}</EmptyState>;
  if (status === 403) {
    return (
      <Notice tone="warn" title="Not allowed:">
        {message.replace(/^message \d+: |; nothing in this POST was sent$/g, '')}. To use another token, sign out.
      </Notice>
    );
  }
  return (
    <Notice tone="bad" title={status === 400 ? 'Invalid:' : 'Unavailable:'}>
      {message}.
    </Notice>
  );
}
