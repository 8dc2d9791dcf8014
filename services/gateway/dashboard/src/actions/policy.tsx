import { DEFAULT_POLICY, POLICY_TEXTS, type Policy, readPolicyValue, spareLossOf } from '@berth/api';
import type { JSX } from 'preact';
import { ActionButton } from '../forms/action-dialog.tsx';
import { ChoiceField, NumberField, TextField, ValueField } from '../forms/fields.tsx';
import { type FormValues, textOfNames } from '../forms/form-values.ts';
import { isDictionary, withEdits } from '../forms/merge-patch.ts';
import { PairsField } from '../forms/pairs-field.tsx';
import { MEANINGS } from './policy-meanings.ts';

type Setting = keyof Policy;

/** The fields for a setting's value, and how to read them. */
interface Control {
  readonly fields: JSX.Element;
  read(values: FormValues): unknown;
}

const CHOICES: { readonly [Key in Setting]?: Readonly<Record<Extract<Policy[Key], string>, string>> } = {
  strategy: {
    spread: 'spread: the emptiest host first',
    pack: 'pack: the fullest host first',
    dense: 'dense: strand the least capacity',
  },
  newProviders: { enabled: 'enabled', disabled: 'disabled' },
  overCapacity: { keep: 'keep', shed: 'shed' },
};

/** What the keys and the values of each dictionary are. */
const DICTIONARIES: Partial<Record<Setting, readonly [string, string]>> = {
  allocationRatios: ['Class', 'Ratio'],
  resourceWeights: ['Class', 'Weight'],
  costs: ['Cost', 'Weight'],
  constraints: ['Constraint', 'Holds'],
  rules: ['Rule', 'Applies'],
};

interface ChangeProps {
  readonly setting: Setting;
  readonly policy: Policy;
  readonly variant?: 'quiet';
}

export function ChangeSetting({ setting, policy, variant }: ChangeProps): JSX.Element {
  const { fields, read } = controlFor(setting, policy);
  const wrap = (value: unknown): object => ({ policy: { [setting]: value } });
  return (
    <ActionButton
      label="Change"
      title={`Change ${setting}`}
      variant={variant}
      description={`${MEANINGS[setting]}. Default: ${formatSetting(setting, DEFAULT_POLICY)}.`}
      reset={{ type: 'policy.set', ...wrap(null) }}
      messages={(values) => withEdits({ type: 'policy.set' }, wrap(policy[setting]), wrap(read(values)))}
    >
      {fields}
    </ActionButton>
  );
}

export function formatSetting(setting: Setting, policy: Policy): string {
  const value = policy[setting];
  if (value === undefined) return 'none';
  if (Array.isArray(value)) return textOfNames(value) || 'none';
  const write = POLICY_TEXTS[setting]?.write ?? String;
  if (!isDictionary(value)) return write(value);
  const entries = Object.entries(setting === 'spare' ? spareLossOf(policy) : value);
  return entries.map(([key, each]) => `${key} ${write(each)}`).join(', ') || 'none';
}

function controlFor(setting: Setting, policy: Policy): Control {
  if (setting === 'spare') return spareControl(policy);
  const [value, form, nouns, choices] = [
    policy[setting],
    POLICY_TEXTS[setting],
    DICTIONARIES[setting],
    CHOICES[setting],
  ];
  if (nouns && form && isDictionary(value)) {
    const normalize = nouns[0] === 'Class' ? (key: string): string => key.toUpperCase() : undefined;
    return {
      fields: (
        <PairsField label="A row that you remove gets its default" name="value" {...{ nouns, form }} initial={value} />
      ),
      read: (values) => values.pairs('value', form, normalize),
    };
  }
  const field = {
    label: 'Value',
    name: 'value',
    example: formatSetting(setting, DEFAULT_POLICY),
    size: 'wide',
  } as const;
  const hint = Array.isArray(value) ? 'topology keys, with commas between them' : undefined;
  const fields = choices ? (
    <ChoiceField {...field} choices={choices} initial={String(value)} />
  ) : form ? (
    <ValueField {...field} form={form} initial={value} />
  ) : (
    <TextField {...field} initial={formatSetting(setting, policy)} hint={hint} />
  );
  function read(values: FormValues): unknown {
    const wanted = readPolicyValue(setting, undefined, values.text('value'));
    return wanted instanceof Error ? values.refuse('value', wanted.message) : wanted;
  }
  return { fields, read };
}

function spareControl(policy: Policy): Control {
  const { level, count } = spareLossOf(policy);
  return {
    fields: (
      <>
        <NumberField label="For the loss of any" name="count" initial={count} min={1} required />
        <TextField label="Level" name="level" initial={level} hint="host, or a topology key such as rack" required />
      </>
    ),
    read: (values) => ({ level: values.text('level'), count: values.number('count') }),
  };
}
