import { compareNaturally } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { pushQuery, queryValue } from '../browser/location.ts';
import { FIRST_PAGE } from './pager.tsx';

/** The renderer of each column, by its heading. */
export type Columns<Row> = Readonly<Record<string, (row: Row) => ComponentChildren>>;

/** The sort is in the URL: a key, with a minus sign before it for descending order. */
export interface Sorting {
  /** The key of each heading that can be pressed. With a minus sign, the first press puts the largest on top. */
  readonly keys: Readonly<Record<string, string>>;
  readonly initial?: string;
}

export interface Checkboxes<Row> {
  readonly ofHeading: JSX.Element;
  ofRow(row: Row): JSX.Element;
}

export interface TableProps<Row> {
  readonly rows: readonly Row[];
  /** Stable keys keep the focus on a row while other rows are added or removed. By default a row's index. */
  readonly keyOf?: (row: Row) => string | number;
  readonly columns: Columns<Row>;
  readonly empty?: ComponentChildren;
  /** The rows must already be in this order. */
  readonly sorting?: Sorting;
  readonly checkboxes?: Checkboxes<Row>;
}

export function Table<Row>({ rows, keyOf, columns, empty, sorting, checkboxes }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return <div class="empty">{empty}</div>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading, column) => (
              <Heading key={heading} text={heading} sorting={sorting}>
                {column === 0 && checkboxes?.ofHeading}
              </Heading>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {Object.entries(columns).map(([heading, cell], column) => (
                <td key={heading} data-heading={heading}>
                  {column === 0 && checkboxes?.ofRow(row)}
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function keyIn(sort: string): string {
  return sort.replace(/^-/, '');
}

/** A key that isn't this table's is ignored, as it may be that of another on the page. */
export function currentSort({ keys, initial }: Sorting): string | undefined {
  const sort = queryValue('sort') ?? '';
  return Object.values(keys).map(keyIn).includes(keyIn(sort)) ? sort : initial;
}

function Heading({
  text,
  sorting,
  children,
}: {
  text: string;
  sorting?: Sorting;
  children: ComponentChildren;
}): JSX.Element {
  const first = sorting?.keys[text];
  if (!first)
    return (
      <th scope="col">
        {children}
        {text}
      </th>
    );
  const [key, current] = [keyIn(first), currentSort(sorting)];
  const order = current === key ? 'ascending' : current === `-${key}` ? 'descending' : undefined;
  const sort = order === undefined ? first : order === 'ascending' ? `-${key}` : key;
  return (
    <th scope="col" aria-sort={order}>
      {children}
      <button type="button" onClick={() => pushQuery({ sort, ...FIRST_PAGE })}>
        {text}
      </button>
    </th>
  );
}

interface SortedTableProps<Row> extends Omit<TableProps<Row>, 'sorting'> {
  /** What each heading sorts by. The first is the initial order, and breaks ties. */
  readonly sortBy: Readonly<Record<string, (row: Row) => string | number>>;
}

/** A table that has all of its rows, and sorts them itself. */
export function SortedTable<Row>({ rows, sortBy, ...table }: SortedTableProps<Row>): JSX.Element {
  const keys = Object.fromEntries(Object.keys(sortBy).map((heading) => [heading, heading.toLowerCase()]));
  const sorting = { keys, initial: Object.values(keys)[0] };
  const sort = currentSort(sorting) ?? '';
  const [first = '', chosen = ''] = [
    Object.keys(keys)[0],
    Object.keys(keys).find((each) => keys[each] === keyIn(sort)),
  ];
  function compareBy(heading: string, a: Row, b: Row): number {
    const [one = '', other = ''] = [sortBy[heading]?.(a), sortBy[heading]?.(b)];
    return typeof one === 'number' ? one - Number(other) : compareNaturally(one, String(other));
  }
  const direction = sort.startsWith('-') ? -1 : 1;
  const sorted = rows.toSorted((a, b) => direction * compareBy(chosen, a, b) || compareBy(first, a, b));
  return <Table {...table} rows={sorted} sorting={sorting} />;
}
