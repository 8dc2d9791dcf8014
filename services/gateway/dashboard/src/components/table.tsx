import type { ComponentChildren, JSX } from 'preact';

export interface TableProps<Row> {
  readonly rows: readonly Row[];
  /** Stable keys keep the focus on a row while other rows are added or removed. By default a row's index. */
  readonly keyOf?: (row: Row) => string | number;
  /** The renderer of each column, by its heading. */
  readonly columns: Readonly<Record<string, (row: Row) => ComponentChildren>>;
  readonly empty?: ComponentChildren;
}

export function Table<Row>({ rows, keyOf, columns, empty }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return <div class="empty">{empty}</div>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {Object.entries(columns).map(([heading, cell]) => (
                <td key={heading} data-heading={heading}>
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
