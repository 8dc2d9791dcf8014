import type { JSX } from 'preact';

interface FieldProps {
  readonly label: string;
  readonly name: string;
  readonly initial?: string | number;
  readonly example?: string;
  readonly required?: boolean;
}

interface NumberProps extends FieldProps {
  readonly min?: number;
  readonly step?: number | 'any';
}

export function TextField({ label, name, initial, example, required }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input name={name} defaultValue={initial} placeholder={example} required={required} autocomplete="off" />
    </label>
  );
}

export function NumberField({ label, initial, example, min = 0, ...input }: NumberProps): JSX.Element {
  return (
    <label class="field small">
      <span>{label}</span>
      <input type="number" defaultValue={initial} placeholder={example} min={min} {...input} />
    </label>
  );
}

export function TimeField({ label, name }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input type="datetime-local" name={name} />
    </label>
  );
}

export function LinesField({ label, name, example, required }: FieldProps): JSX.Element {
  return (
    <label class="field wide">
      <span>{label}</span>
      <textarea name={name} placeholder={example} required={required} rows={3} spellcheck={false} />
    </label>
  );
}

interface ChoiceProps extends FieldProps {
  /** The label of each option, by its value. */
  readonly choices: Readonly<Record<string, string>>;
}

export function ChoiceField({ label, name, choices }: ChoiceProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name}>
        {Object.entries(choices).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function ResourceFields({ cpus, memory, disk }: { cpus: number; memory: number; disk?: number }): JSX.Element {
  return (
    <>
      <NumberField label="vCPUs" name="cpus" initial={cpus} />
      <NumberField label="Memory (GiB)" name="memory" initial={memory} step={0.125} />
      <NumberField label="Disk (GiB)" name="disk" initial={disk} />
      <TextField label="Other resources" name="otherResources" example="GPU_MILLI=1000" />
    </>
  );
}
