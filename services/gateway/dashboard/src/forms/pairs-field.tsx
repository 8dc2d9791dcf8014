import { SWITCH, type ValueText } from '@berth/api';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { optionsOf, YES_OR_NO } from './fields.tsx';

export const TEXT: ValueText<string> = { expected: 'some text', read: (text) => text || undefined, write: String };

interface PairsProps<Value> {
  readonly label: string;
  readonly name: string;
  /** What a key and a value are, such as Class and Ratio. */
  readonly nouns: readonly [key: string, value: string];
  readonly form: ValueText<Value>;
  readonly initial: Readonly<Record<string, Value>>;
}

/** A dictionary, with a row for each key. */
export function PairsField<Value>({ label, name, nouns, form, initial }: PairsProps<Value>): JSX.Element {
  const [keyNoun, valueNoun] = nouns;
  const [rows, setRows] = useState(() => {
    const filled = Object.entries(initial).map(([key, value], id) => ({ id, key, text: form.write(value) }));
    return filled.length > 0 ? filled : [{ id: 0, key: '', text: '' }];
  });
  const addRow = (): void => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, key: '', text: '' }]);
  return (
    <fieldset class="field wide pairs">
      <legend>{label}</legend>
      {rows.map(({ id, key, text }, index) => {
        const value = { name: `${name}.value`, 'aria-label': `${valueNoun} ${index + 1}` };
        return (
          <div key={id}>
            <input
              name={`${name}.key`}
              aria-label={`${keyNoun} ${index + 1}`}
              placeholder={keyNoun}
              defaultValue={key}
            />
            {form.expected === SWITCH.expected ? (
              <select {...value}>{optionsOf({ '': '', ...YES_OR_NO }, text)}</select>
            ) : (
              <input {...value} placeholder={valueNoun} defaultValue={text} />
            )}
            <button
              type="button"
              class="quiet"
              aria-label={`Remove row ${index + 1}`}
              onClick={() => setRows(rows.filter((row) => row.id !== id))}
            >
              Remove
            </button>
          </div>
        );
      })}
      <button type="button" onClick={addRow}>
        Add a row
      </button>
    </fieldset>
  );
}
