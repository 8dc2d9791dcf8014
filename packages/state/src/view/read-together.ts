import { getOrInsert } from '@berth/base';
import { type RowId, type View, type ViewRead, type ViewTable, ViewUnavailable } from '@berth/transport';

/** Rows refer to others at most four deep. Only rows that keep naming new ones between two reads take more. */
const MAX_READS = 12;

export type RowLookup = (table: ViewTable, key: string) => string | undefined;

/**
 * Runs `gather` on rows that all show one commit, although some rows name the others that it needs. A row that was not
 * read yet looks absent to it. All rows are then read again with that one, until it asks for no new row.
 */
export async function readTogether<Gathered>(
  view: View,
  gather: (rowAt: RowLookup) => Gathered,
): Promise<ViewRead<Gathered>> {
  const ids: RowId[] = [];
  const indexes = new Map<ViewTable, Map<string, number>>();
  let rows: ReadonlyArray<string | undefined> = [];
  const rowAt: RowLookup = (table, key) => {
    const ofTable = getOrInsert(indexes, table, () => new Map<string, number>());
    return rows[getOrInsert(ofTable, key, () => ids.push([table, key]) - 1)];
  };
  gather(rowAt);
  for (let reads = 0; reads < MAX_READS; reads++) {
    const read = await view.get(ids);
    rows = read.rows;
    const gathered = gather(rowAt);
    if (ids.length === rows.length) return { head: read.head, rows: gathered };
  }
  throw new ViewUnavailable('the view kept changing while it was read');
}
