import type { Page } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { getJson } from '../api/requests.ts';
import { completedActions } from '../api/send.ts';
import { type Query, withQuery } from '../browser/location.ts';
import { showToast } from './containers.tsx';
import { formatNumber } from './format.ts';
import type { Checkboxes } from './table.tsx';

/** One `provider.set` takes this many. */
const MAX_SELECTED = 10_000;

export interface Selectable<Item> {
  nameOf(item: Item): string;
  actionsFor(selected: readonly Item[]): ComponentChildren;
}

interface SelectionProps<Item> {
  readonly route: string;
  readonly query: Query;
  /** Those of the current page. */
  readonly rows: readonly Item[];
  readonly isPaged: boolean;
  readonly keyOf?: (item: Item) => string;
  readonly selectable?: Selectable<Item>;
}

/** A selection lasts over pages and sorts. It ends when a filter changes, or an action is done. */
export function useSelection<Item>({ route, query, rows, isPaged, keyOf, selectable }: SelectionProps<Item>): {
  checkboxes?: Checkboxes<Item>;
  toolbar?: ComponentChildren;
} {
  const scope = `${completedActions.value} ${withQuery(route, query)}`;
  const [stored, setStored] = useState({ scope, items: new Map<string, Item>() });
  const [isFetching, setFetching] = useState(false);
  if (!selectable || !keyOf) return {};
  if (stored.scope !== scope) setStored({ scope, items: new Map() });
  const selected = new Map(stored.scope === scope ? stored.items : []);
  for (const row of rows) if (selected.has(keyOf(row))) selected.set(keyOf(row), row);

  const select = (items: readonly Item[], isSelected: boolean): void => {
    for (const item of items) {
      if (isSelected) selected.set(keyOf(item), item);
      else selected.delete(keyOf(item));
    }
    setStored({ scope, items: selected });
  };
  const checkbox = (label: string, items: readonly Item[]): JSX.Element => (
    <input
      type="checkbox"
      aria-label={label}
      disabled={rows.length === 0}
      checked={items.length > 0 && items.every((item) => selected.has(keyOf(item)))}
      onChange={({ currentTarget }) => select(items, currentTarget.checked)}
    />
  );
  async function selectAll(): Promise<void> {
    setFetching(true);
    await readAll<Item>(route, query).then(
      (all) => select(all, true),
      ({ message }: Error) => showToast(`Nothing more was selected: ${message}`),
    );
    setFetching(false);
  }

  const toolbar = selected.size > 0 && (
    <section class="toolbar selection" aria-label="Selection">
      <b aria-live="polite">{formatNumber(selected.size)} selected</b>
      {isPaged && (
        <button type="button" class="quiet" aria-disabled={isFetching} onClick={() => isFetching || selectAll()}>
          {isFetching ? 'Selecting…' : 'Select all pages'}
        </button>
      )}
      <button type="button" class="quiet" onClick={() => select([...selected.values()], false)}>
        Select none
      </button>
      {!isFetching && selectable.actionsFor([...selected.values()])}
    </section>
  );
  const ofRow = (row: Item): JSX.Element => checkbox(`Select ${selectable.nameOf(row)}`, [row]);
  return { checkboxes: { ofHeading: checkbox('Select this page', rows), ofRow }, toolbar };
}

async function readAll<Item>(route: string, query: Query): Promise<Item[]> {
  const all: Item[] = [];
  let cursor: string | undefined;
  do {
    if (all.length >= MAX_SELECTED)
      throw new Error(`the list has more than ${formatNumber(MAX_SELECTED)}; filter it first`);
    const { items, next } = await getJson<Page<Item>>(withQuery(route, { ...query, limit: '1000', cursor }));
    all.push(...items);
    cursor = next ?? undefined;
  } while (cursor !== undefined);
  return all;
}
