import { USAGE_UNITS, type UsageDocument, usageCsv } from '@berth/api';
import type { JSX } from 'preact';
import { isTenantToken } from '../api/token-scope.ts';
import { usePolling } from '../api/use-polling.ts';
import { withQuery } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { Filters, TIME_FILTER, valuesOfFilters } from '../components/filters.tsx';
import { formatNumber, formatTime } from '../components/format.ts';
import { tenantLink } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { SortedTable } from '../components/table.tsx';

const POLL_INTERVAL_MS = 10_000;
const MAX_ROWS = 1000;

export function UsagePage(): JSX.Element {
  const filters = { from: TIME_FILTER, to: TIME_FILTER, ...(!isTenantToken.value && { tenant: '' }) };
  const polled = usePolling<UsageDocument>(withQuery('v1/usage', valuesOfFilters(filters)), {
    intervalMs: POLL_INTERVAL_MS,
  });
  const { data } = polled;
  const saving = data && !polled.isForOtherPath && (
    <button type="button" onClick={() => saveAsCsv(data)}>
      Save as CSV
    </button>
  );
  return (
    <>
      <PageHeader title="Usage" note="What was allocated, times the hours for which it was" actions={saving} />
      <div class="card">
        <Filters filters={filters} />
        <Loaded polled={polled}>{(usage) => <Hours {...usage} />}</Loaded>
      </div>
    </>
  );
}

function Hours({ from, to, items }: UsageDocument): JSX.Element {
  const rows = items.slice(0, MAX_ROWS).map((item) => {
    const { title = item.class, size = 1 } = USAGE_UNITS.get(item.class) ?? {};
    return { tenant: item.tenant, title, hours: item.hours / size };
  });
  return (
    <>
      <p class="note">
        From {formatTime(from)} to {formatTime(to)}.
        {items.length > MAX_ROWS &&
          ` These are ${formatNumber(MAX_ROWS)} of the ${formatNumber(items.length)} rows of the CSV.`}
      </p>
      <SortedTable
        rows={rows}
        sortBy={{ Tenant: ({ tenant = '' }) => tenant, Class: ({ title }) => title, Hours: ({ hours }) => hours }}
        empty="No use is recorded in this time."
        columns={{
          Tenant: (row) => tenantLink(row) ?? <span class="note">no tenant</span>,
          Class: ({ title }) => title,
          Hours: ({ hours }) => formatNumber(hours),
        }}
      />
    </>
  );
}

/** A plain link to the route would lack the token. */
function saveAsCsv(usage: UsageDocument): void {
  const href = URL.createObjectURL(new Blob([usageCsv(usage)], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: 'usage.csv' }).click();
  URL.revokeObjectURL(href);
}
