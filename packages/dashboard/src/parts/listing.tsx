import type { Page } from '@berth/contracts';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { address, setFilters, withQuery } from '../addresses.ts';
import { useReading } from '../gateway/use-reading.ts';
import { Shown } from './shown.tsx';
import { Table, type TableProps } from './table.tsx';

const PAGE_LENGTH = '50';

interface ListingProps<Item> extends Omit<TableProps<Item>, 'rows'> {
  readonly route: string;
  /** The route's filters, each with an example or with its choices. */
  readonly filters: Readonly<Record<string, string | readonly string[]>>;
}

/** A list of the gateway's, a page at a time. Its filters are in the address, so that it can be linked to. */
export function Listing<Item>({ route, filters, empty, ...table }: ListingProps<Item>): JSX.Element {
  const { query } = address.value;
  const chosen = Object.fromEntries(Object.keys(filters).map((name) => [name, query.get(name) ?? '']));
  const list = withQuery(route, chosen);
  const [turned, setTurned] = useState({ list, cursors: [] as readonly string[] });
  const cursors = turned.list === list ? turned.cursors : [];
  const setCursors = (next: readonly string[]): void => setTurned({ list, cursors: next });
  const reading = useReading<Page<Item>>(
    withQuery(route, { ...chosen, limit: PAGE_LENGTH, cursor: cursors.at(-1) }),
  );
  const narrowed = cursors.length > 0 || Object.values(chosen).some(Boolean);
  return (
    <div class="card">
      <search class="filters">
        {Object.entries(filters).map(([name, offer]) => (
          <Filter key={name} name={name} offer={offer} value={chosen[name] ?? ''} />
        ))}
      </search>
      <Shown reading={reading}>
        {({ items, next }) => (
          <>
            <Table {...table} rows={items} empty={narrowed ? 'Nothing here matches.' : empty} />
            {(next !== null || cursors.length > 0) && (
              <nav class="pager" aria-label="Pages">
                <Turn onTurn={cursors.length > 0 && (() => setCursors(cursors.slice(0, -1)))}>Previous</Turn>
                <span class="note">Page {cursors.length + 1}</span>
                <Turn
                  onTurn={next !== null && next !== cursors.at(-1) && (() => setCursors([...cursors, next]))}
                >
                  Next
                </Turn>
              </nav>
            )}
          </>
        )}
      </Shown>
    </div>
  );
}

/** It is never `disabled`, which would drop the keyboard's focus. */
function Turn({
  onTurn,
  children,
}: {
  onTurn: false | (() => void);
  children: ComponentChildren;
}): JSX.Element {
  return (
    <button type="button" aria-disabled={!onTurn} onClick={onTurn || undefined}>
      {children}
    </button>
  );
}

interface FilterProps {
  readonly name: string;
  readonly offer: string | readonly string[];
  readonly value: string;
}

/** A filter may take a scan of the whole list, so text counts when it is entered, not at each key. */
function Filter({ name, offer, value }: FilterProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // Only when the address changes: the list is drawn again every few seconds, also in the middle of a word.
    if (input.current) input.current.value = value;
  }, [value]);
  const onChange = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    setFilters({ [name]: currentTarget.value });
  return typeof offer === 'string' ? (
    <label class="field">
      <span>{name}</span>
      <input ref={input} placeholder={offer} onChange={onChange} />
    </label>
  ) : (
    <label class="field">
      <span>{name}</span>
      <select value={value} onChange={onChange}>
        <option value="">any</option>
        {offer.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </label>
  );
}
