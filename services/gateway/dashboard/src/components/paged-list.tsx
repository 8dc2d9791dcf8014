import type { Page } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { pushQuery, type Query, queryValue, withQuery } from '../browser/location.ts';
import { type FilterKinds, Filters, valuesOfFilters } from './filters.tsx';
import { Loaded } from './loaded.tsx';
import { FIRST_PAGE, Pager } from './pager.tsx';
import { type Selectable, useSelection } from './selection.tsx';
import { type Columns, currentSort, type Sorting, Table } from './table.tsx';

const PAGE_SIZE = '50';

export interface ListSorting extends Sorting {
  /** For a route whose parameter is not `sort`. */
  readonly queryFor?: (sort: string | undefined) => Query;
}

interface PagedListProps<Item> {
  readonly route: string;
  readonly fixedQuery?: Query;
  readonly filters: FilterKinds;
  readonly sorting?: ListSorting;
  readonly selectable?: Selectable<Item>;
  /** Turns a page's items into its rows. */
  readonly arrange?: (items: readonly Item[]) => readonly Item[];
  readonly keyOf?: (item: Item) => string;
  readonly columns: Columns<Item>;
  readonly empty: ComponentChildren;
}

/** A list from the API. Its filters, its sort and its page are in the URL. */
export function PagedList<Item>(props: PagedListProps<Item>): JSX.Element {
  const { route, fixedQuery, filters, sorting, selectable, arrange, keyOf, columns, empty } = props;
  const chosen = valuesOfFilters(filters);
  const sort = sorting && currentSort(sorting);
  const cursor = queryValue('cursor');
  const query = { ...fixedQuery, ...chosen };
  const order = sorting?.queryFor?.(sort) ?? { sort };
  const polled = usePolling<Page<Item>>(withQuery(route, { ...query, ...order, limit: PAGE_SIZE, cursor }));
  const isPaged = cursor !== undefined || Boolean(polled.data?.next);
  const rows = polled.isForOtherPath ? undefined : polled.data?.items;
  const { checkboxes, toolbar } = useSelection({ route, query, order, rows, isPaged, keyOf, selectable });
  const isFiltered = cursor !== undefined || Object.values(chosen).some(Boolean);
  return (
    <div class="card">
      <Filters filters={filters} />
      <Loaded polled={polled}>
        {({ items, next }) => (
          <>
            <Table
              {...{ keyOf, columns, sorting, checkboxes }}
              rows={arrange?.(items) ?? items}
              empty={isFiltered ? 'Nothing here matches.' : empty}
            />
            <Pager next={polled.isForOtherPath ? (cursor ?? next) : next} />
          </>
        )}
      </Loaded>
      {cursor !== undefined && polled.failure?.status === 400 && (
        <button type="button" onClick={() => pushQuery(FIRST_PAGE)}>
          First page
        </button>
      )}
      {toolbar}
    </div>
  );
}
