import { formatCount, formatList, type Resources, SIZE_UNITS, SWITCH, type ValueText } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { MAIN_CLASSES, MAX_NAMES, namesIn, textOfNames } from './form-values.ts';

interface FieldProps {
  readonly label: string;
  readonly name: string;
  readonly initial?: string | number;
  readonly example?: string;
  readonly required?: boolean;
  readonly size?: 'small' | 'wide';
  /** A line below the control. A function gets the text as it is typed, and says how it is read. */
  readonly hint?: string | ((text: string) => string | undefined);
}

type FieldWith<Value> = Omit<FieldProps, 'initial' | 'hint'> & { readonly initial?: Value };

interface ControlProps {
  readonly id: string;
  readonly name: string;
  readonly required?: boolean;
  readonly 'aria-describedby'?: string;
  onInput(event: { currentTarget: { value: string } }): void;
}

function Field(props: FieldProps & { children: (control: ControlProps) => ComponentChildren }): JSX.Element {
  const { label, name, initial = '', required, size = '', hint, children } = props;
  const id = useId();
  const [text, setText] = useState(String(initial));
  const onInput: ControlProps['onInput'] = ({ currentTarget }) => setText(currentTarget.value);
  return (
    <div class={`field ${size}`}>
      <label for={id}>{label}</label>
      {children({ id, name, required, onInput, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{typeof hint === 'string' ? hint : hint(text.trim())}</small>}
    </div>
  );
}

export function TextField(props: FieldProps): JSX.Element {
  return (
    <Field {...props}>
      {(control) => <input {...control} defaultValue={props.initial} placeholder={props.example} autocomplete="off" />}
    </Field>
  );
}

export function NumberField({ min = 0, ...props }: FieldProps & { min?: number }): JSX.Element {
  return (
    <Field size="small" {...props}>
      {(control) => (
        <input {...control} type="number" defaultValue={props.initial} placeholder={props.example} min={min} />
      )}
    </Field>
  );
}

export function TimeField(props: FieldProps): JSX.Element {
  return <Field {...props}>{(control) => <input {...control} type="datetime-local" />}</Field>;
}

export function LinesField(props: FieldProps): JSX.Element {
  return (
    <Field size="wide" {...props}>
      {(control) => <textarea {...control} placeholder={props.example} rows={3} spellcheck={false} />}
    </Field>
  );
}

/** It says which names it has read, so that nobody has to guess what separates them. */
export function NamesField({ noun, ...props }: FieldProps & { noun: string }): JSX.Element {
  function hint(text: string): string {
    const names = namesIn(text);
    if (names.length === 0) return 'Separate them with commas, spaces or lines. h[01-20] is a range.';
    if (names.length > MAX_NAMES) return `These are more than ${MAX_NAMES}.`;
    return `${formatCount(names.length, noun)}: ${formatList(names)}`;
  }
  return <LinesField example="h1, h2" hint={hint} {...props} />;
}

/** `choices` has the label of each option, by its value. */
export function ChoiceField({
  choices,
  ...props
}: FieldProps & { choices: Readonly<Record<string, string>> }): JSX.Element {
  return <Field {...props}>{(control) => <select {...control}>{optionsOf(choices, props.initial)}</select>}</Field>;
}

export function optionsOf(
  choices: Readonly<Record<string, string>>,
  initial: string | number | undefined,
): JSX.Element[] {
  // A `selected` property would undo the choice at the next render. The attribute only sets the first.
  const preselect = (option: HTMLOptionElement | null): void => void option?.setAttribute('selected', '');
  return Object.entries(choices).map(([value, text]) => (
    <option key={value} value={value} ref={value === initial ? preselect : undefined}>
      {text}
    </option>
  ));
}

export const YES_OR_NO = { yes: 'yes', no: 'no' };

/** A switch is a choice. Any other value is text, with a hint that says what it takes, or how it is read. */
export function ValueField<Value>({
  form,
  initial,
  ...props
}: FieldWith<Value> & { form: ValueText<Value> }): JSX.Element {
  const shown = initial === undefined ? undefined : form.write(initial);
  if (form.expected === SWITCH.expected) return <ChoiceField {...props} initial={shown} choices={YES_OR_NO} />;
  function hint(text: string): string {
    const value = form.read(text);
    return value === undefined || form.write(value) === text ? form.expected : `read as ${form.write(value)}`;
  }
  return <TextField {...props} initial={shown} hint={hint} />;
}

export function CapabilitiesField({ initial = [], ...props }: FieldWith<readonly string[]>): JSX.Element {
  return <TextField size="wide" example="storage:ssd, hw:cpu:avx2" initial={textOfNames(initial)} {...props} />;
}

export function AmountsField({ initial = {}, ...props }: FieldWith<Resources>): JSX.Element {
  const pairs = Object.entries(initial).map((entry) => entry.join('='));
  return <TextField size="wide" initial={pairs.join(', ')} {...props} />;
}

/** With `required`, an amount that is left empty is taken for a slip, and 0 says that there is none. */
export function ResourceFields({ initial, required }: { initial: Resources; required?: boolean }): JSX.Element {
  const {
    [MAIN_CLASSES.cpus]: cpus = 0,
    [MAIN_CLASSES.memory]: memory = 0,
    [MAIN_CLASSES.disk]: disk = 0,
    ...others
  } = initial;
  const amount = { size: 'small', required } as const;
  return (
    <>
      <TextField label="vCPUs" name="cpus" initial={cpus} {...amount} />
      <TextField label="Memory (GiB)" name="memory" initial={memory / SIZE_UNITS.G} {...amount} />
      <TextField label="Disk (GiB)" name="disk" initial={disk} {...amount} />
      <AmountsField label="Other resources" name="otherResources" initial={others} example="GPU_MILLI=1000" />
    </>
  );
}
