import { describeHistoryEvent, type HistoryEvent } from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { TIME_FILTER } from '../components/filters.tsx';
import { formatTime, withLocalTimes } from '../components/format.ts';
import { Badge } from '../components/labels.tsx';
import { type ListSorting, PagedList } from '../components/paged-list.tsx';

const BY_TIME: ListSorting = {
  keys: { Time: 'time' },
  initial: '-time',
  queryFor: (sort) => ({ order: sort === 'time' ? 'oldest' : 'newest' }),
};

export function HistoryPage(): JSX.Element {
  return (
    <>
      <PageHeader title="History" note="What happened and why" />
      <PagedList<HistoryEvent>
        route="v1/history"
        sorting={BY_TIME}
        filters={{ workload: '', provider: '', tenant: '', from: TIME_FILTER, to: TIME_FILTER }}
        empty="Nothing has happened yet."
        columns={{
          Time: ({ time }) => <time dateTime={time}>{formatTime(time)}</time>,
          Event: ({ type }) => <Badge status={type} />,
          Of: ({ workload, provider, aggregate, tenant }) =>
            workload
              ? filterLink(workload, { workload, tenant })
              : provider
                ? filterLink(provider, { provider })
                : aggregate,
          Tenant: ({ tenant }) => tenant && filterLink(tenant, { tenant }),
          By: ({ by }) => by,
          Details: (event) => withLocalTimes(describeHistoryEvent(event)),
        }}
      />
    </>
  );
}

type Subject = Pick<HistoryEvent, 'workload' | 'provider' | 'tenant'>;

function filterLink(name: string, subject: Subject): JSX.Element {
  return (
    <a class="name" href={linkTo('history', subject)}>
      {name}
    </a>
  );
}

/** It is shown even for a workload or a provider that is gone. */
export function HistoryButton(subject: Subject): JSX.Element {
  return (
    <a class="button" href={linkTo('history', subject)}>
      History
    </a>
  );
}
