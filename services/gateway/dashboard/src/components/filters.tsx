import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { pushQuery, type Query, queryValue } from '../browser/location.ts';
import { humanize } from './format.ts';
import { FIRST_PAGE } from './pager.tsx';

const TYPING_PAUSE_MS = 600;

type FilterEvent = { readonly currentTarget: { readonly value: string } };

/** In place of a placeholder: the filter is a time, which is typed in the browser's zone. */
export const TIME_FILTER = 'datetime-local';

/** A route's filters. Each has a placeholder for a text field, or the options of a select. */
export type FilterKinds = Readonly<Record<string, string | readonly string[]>>;

/** The filters' values are in the URL, so that Back, a reload and a link keep them. */
export function valuesOfFilters(filters: FilterKinds): Query {
  return Object.fromEntries(Object.keys(filters).map((name) => [name, queryValue(name)]));
}

export function Filters({ filters }: { filters: FilterKinds }): JSX.Element {
  const values = valuesOfFilters(filters);
  const cleared = Object.fromEntries(Object.keys(filters).map((name) => [name, undefined]));
  return (
    <search class="filters">
      {Object.entries(filters).map(([name, exampleOrChoices]) => (
        <Filter key={name} name={name} exampleOrChoices={exampleOrChoices} value={values[name] ?? ''} />
      ))}
      {Object.values(values).some(Boolean) && (
        <button type="button" onClick={() => pushQuery({ ...cleared, ...FIRST_PAGE })}>
          Clear filters
        </button>
      )}
    </search>
  );
}

interface FilterProps {
  readonly name: string;
  readonly exampleOrChoices: string | readonly string[];
  readonly value: string;
}

/** A filter may scan the whole list, so typed text applies on Enter or after a pause, and not on every key. */
function Filter({ name, exampleOrChoices, value }: FilterProps): JSX.Element {
  const isTime = exampleOrChoices === TIME_FILTER;
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<number | undefined>(undefined);
  const valueIn = (text: string): string => (isTime ? (new Date(text).toJSON() ?? '') : text.trim());
  useLayoutEffect(() => {
    // Set the text only when the URL changes. The list re-renders every few seconds, even while the user is typing.
    if (input.current && valueIn(input.current.value) !== value)
      input.current.value = isTime ? localTimeOf(value) : value;
    return () => clearTimeout(pause.current);
  }, [value, isTime]);
  function onChange({ currentTarget }: FilterEvent): void {
    clearTimeout(pause.current);
    const wanted = valueIn(currentTarget.value);
    if (wanted !== (queryValue(name) ?? '')) pushQuery({ [name]: wanted, ...FIRST_PAGE });
  }
  function onInput({ currentTarget }: FilterEvent): void {
    clearTimeout(pause.current);
    pause.current = window.setTimeout(onChange, TYPING_PAUSE_MS, { currentTarget });
  }
  return typeof exampleOrChoices === 'string' ? (
    <label class="field">
      <span>{name}</span>
      <input
        ref={input}
        {...(isTime ? { type: TIME_FILTER } : { placeholder: exampleOrChoices })}
        onChange={onChange}
        onInput={onInput}
      />
    </label>
  ) : (
    <label class="field">
      <span>{name}</span>
      <select value={value} onChange={onChange}>
        <option value="">any</option>
        {exampleOrChoices.map((choice) => (
          <option key={choice} value={choice}>
            {humanize(choice)}
          </option>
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
