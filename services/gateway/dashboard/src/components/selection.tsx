import { formatList, type Page } from '@berth/api';
import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import { getJson } from '../api/requests.ts';
import { completedActions } from '../api/send.ts';
import { type Query, withQuery } from '../browser/location.ts';
import { showToast } from './containers.tsx';
import { formatNumber } from './format.ts';
import type { Checkboxes } from './table.tsx';

/** One `provider.set` takes this many. */
const MAX_SELECTED = 10_000;

/** An action on a selection calls this before it sends. It throws if the list no longer has all that is selected. */
export const SelectionCheck = createContext<(() => Promise<void>) | undefined>(undefined);

export interface Selectable<Item> {
  nameOf(item: Item): string;
  actionsFor(selected: readonly Item[]): ComponentChildren;
}

interface SelectionProps<Item> {
  readonly route: string;
  readonly query: Query;
  readonly order: Query;
  /** Those of the current page, once it has been read. */
  readonly rows: readonly Item[] | undefined;
  readonly isPaged: boolean;
  readonly keyOf?: (item: Item) => string;
  readonly selectable?: Selectable<Item>;
}

interface Selection<Item> {
  readonly scope: string;
  readonly items: ReadonlyMap<string, Item>;
  /** All the pages are being read, to be selected. */
  readonly isGrowing?: boolean;
}

/** A selection lasts over pages and sorts. It ends when a filter changes, or an action is done. */
export function useSelection<Item>({ route, query, order, rows, isPaged, keyOf, selectable }: SelectionProps<Item>): {
  checkboxes?: Checkboxes<Item>;
  toolbar?: ComponentChildren;
} {
  const scope = `${completedActions.value} ${withQuery(route, query)}`;
  const [stored, setStored] = useState<Selection<Item>>({ scope, items: new Map() });
  if (!selectable || !keyOf) return {};
  const byKey = (items: readonly Item[]): Map<string, Item> => new Map(items.map((item) => [keyOf(item), item]));
  const onPage = byKey(rows ?? []);
  const isWholeList = rows !== undefined && !isPaged;
  const kept = [...(stored.scope === scope ? stored.items : [])].filter(([key]) => !isWholeList || onPage.has(key));
  const selected = new Map(kept.map(([key, item]) => [key, onPage.get(key) ?? item]));
  if (stored.scope !== scope || selected.size < stored.items.size) setStored({ scope, items: selected });

  const checkbox = (label: string, items: readonly Item[]): JSX.Element => {
    const keys = byKey(items);
    const toggled = (isOn: boolean) =>
      new Map(isOn ? [...selected, ...keys] : [...selected].filter(([key]) => !keys.has(key)));
    return (
      <input
        type="checkbox"
        aria-label={label}
        disabled={!rows}
        checked={items.length > 0 && [...keys.keys()].every((key) => selected.has(key))}
        onChange={({ currentTarget }) => setStored({ scope, items: toggled(currentTarget.checked) })}
      />
    );
  };

  async function selectAll(): Promise<void> {
    const growing = { scope, items: selected, isGrowing: true };
    setStored(growing);
    const items = await readAll<Item>(route, query).then(byKey, ({ message }: Error) => {
      showToast(`Nothing more was selected: ${message}`);
      return selected;
    });
    // Whatever the operator has done meanwhile stands.
    setStored((last) => (last === growing ? { scope, items } : last));
  }

  const check = async (): Promise<void> => {
    const listed = new Map<string, Item>();
    for await (const { items } of pagesOf<Item>(route, { ...query, ...order })) {
      for (const [key, item] of byKey(items)) if (selected.has(key)) listed.set(key, item);
      if (listed.size === selected.size) break;
    }
    setStored({ scope, items: listed });
    const gone = [...selected].flatMap(([key, item]) => (listed.has(key) ? [] : selectable.nameOf(item)));
    if (gone.length > 0)
      throw new Error(
        `the list no longer has ${formatList(gone)}. Close this, and press the button again for the rest`,
      );
  };

  const toolbar = selected.size > 0 && (
    <section class="toolbar selection" aria-label="Selection">
      <b aria-live="polite">{formatNumber(selected.size)} selected</b>
      {isPaged && (
        <button
          type="button"
          class="quiet"
          aria-disabled={stored.isGrowing}
          onClick={() => stored.isGrowing || selectAll()}
        >
          {stored.isGrowing ? 'Selecting…' : 'Select all pages'}
        </button>
      )}
      <button type="button" class="quiet" onClick={() => setStored({ scope, items: new Map() })}>
        Select none
      </button>
      <SelectionCheck.Provider value={check}>
        {!stored.isGrowing && selectable.actionsFor([...selected.values()])}
      </SelectionCheck.Provider>
    </section>
  );
  const ofRow = (row: Item): JSX.Element => checkbox(`Select ${selectable.nameOf(row)}`, [row]);
  return { checkboxes: { ofHeading: checkbox('Select this page', rows ?? []), ofRow }, toolbar };
}

/** The list's pages, up to as many items as can be selected. */
async function* pagesOf<Item>(route: string, query: Query): AsyncIterable<Page<Item>> {
  let cursor: string | undefined;
  for (let count = 0; count < MAX_SELECTED; ) {
    const page = await getJson<Page<Item>>(withQuery(route, { ...query, limit: '1000', cursor }));
    yield page;
    if (page.next === null) return;
    [cursor, count] = [page.next, count + page.items.length];
  }
}

async function readAll<Item>(route: string, query: Query): Promise<Item[]> {
  const all: Item[] = [];
  for await (const { items, next } of pagesOf<Item>(route, query)) {
    all.push(...items);
    if (next === null) return all;
  }
  throw new Error(`the list has more than ${formatNumber(MAX_SELECTED)}; filter it first`);
}
