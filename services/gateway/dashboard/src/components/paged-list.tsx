import type { Page } from '@berth/api';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { usePolling } from '../api/use-polling.ts';
import { pageLocation, setFilters, withQuery } from '../browser/location.ts';
import { Loaded } from './loaded.tsx';
import { Table, type TableProps } from './table.tsx';

const PAGE_SIZE = '50';

/** In place of a placeholder: the filter is a time, which is typed in the browser's zone. */
export const TIME_FILTER = 'datetime-local';

interface PagedListProps<Item> extends Omit<TableProps<Item>, 'rows'> {
  /** Turns a page's items into its rows. */
  readonly arrange?: (items: readonly Item[]) => readonly Item[];
  readonly route: string;
  readonly fixedQuery?: Readonly<Record<string, string>>;
  /** The route's filters. Each has a placeholder for a text field, or the options of a select. */
  readonly filters: Readonly<Record<string, string | readonly string[]>>;
}

/** A paginated, filterable list from the API. The filters are in the URL, so that a filtered list can be linked to. */
export function PagedList<Item>({
  route,
  fixedQuery,
  filters,
  empty,
  arrange,
  ...table
}: PagedListProps<Item>): JSX.Element {
  const { query } = pageLocation.value;
  const selected = Object.fromEntries(Object.keys(filters).map((name) => [name, query.get(name) ?? '']));
  const list = withQuery(route, selected);
  const [paging, setPaging] = useState({ list, cursors: [] as readonly string[] });
  const cursors = paging.list === list ? paging.cursors : [];
  const polled = usePolling<Page<Item>>(
    withQuery(route, { ...fixedQuery, ...selected, limit: PAGE_SIZE, cursor: cursors.at(-1) }),
  );
  const isFiltered = cursors.length > 0 || Object.values(selected).some(Boolean);
  return (
    <div class="card">
      <search class="filters">
        {Object.entries(filters).map(([name, exampleOrChoices]) => (
          <Filter key={name} name={name} exampleOrChoices={exampleOrChoices} value={selected[name] ?? ''} />
        ))}
      </search>
      <Loaded polled={polled}>
        {({ items, next }) => (
          <>
            <Table {...table} rows={arrange?.(items) ?? items} empty={isFiltered ? 'Nothing here matches.' : empty} />
            {(next !== null || cursors.length > 0) && (
              <Pager cursors={cursors} next={next} onChange={(changed) => setPaging({ list, cursors: changed })} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

interface PagerProps {
  /** The cursor of each page after the first, up to the current page. */
  readonly cursors: readonly string[];
  readonly next: string | null;
  readonly onChange: (cursors: readonly string[]) => void;
}

/** The buttons use `aria-disabled`, because `disabled` would drop the keyboard focus. */
function Pager({ cursors, next, onChange }: PagerProps): JSX.Element {
  const hasPrevious = cursors.length > 0;
  const hasNext = next !== null && next !== cursors.at(-1);
  return (
    <nav class="pager" aria-label="Pages">
      <button type="button" aria-disabled={!hasPrevious} onClick={() => hasPrevious && onChange(cursors.slice(0, -1))}>
        Previous
      </button>
      <span class="note">Page {cursors.length + 1}</span>
      <button type="button" aria-disabled={!hasNext} onClick={() => hasNext && onChange([...cursors, next])}>
        Next
      </button>
    </nav>
  );
}

interface FilterProps {
  readonly name: string;
  readonly exampleOrChoices: string | readonly string[];
  readonly value: string;
}

/** A filter may scan the whole list, so typed text applies on Enter or blur, and not on every key. */
function Filter({ name, exampleOrChoices, value }: FilterProps): JSX.Element {
  const isTime = exampleOrChoices === TIME_FILTER;
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // Set the text only when the URL changes. The list re-renders every few seconds, even while the user is typing.
    if (input.current) input.current.value = isTime ? localTimeOf(value) : value;
  }, [value, isTime]);
  const onChange = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    setFilters({ [name]: isTime ? (new Date(currentTarget.value).toJSON() ?? '') : currentTarget.value });
  return typeof exampleOrChoices === 'string' ? (
    <label class="field">
      <span>{name}</span>
      <input
        ref={input}
        {...(isTime ? { type: TIME_FILTER } : { placeholder: exampleOrChoices })}
        onChange={onChange}
      />
    </label>
  ) : (
    <label class="field">
      <span>{name}</span>
      <select value={value} onChange={onChange}>
        <option value="">any</option>
        {exampleOrChoices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </label>
  );
}

function localTimeOf(text: string): string {
  const time = new Date(text);
  return (
    new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 'YYYY-MM-DDThh:mm'.length) ?? ''
  );
}
