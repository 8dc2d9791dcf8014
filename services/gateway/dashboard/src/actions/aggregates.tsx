import { type AggregateDocument, AMOUNT, type Metadata, NUMBER, SWITCH, type ValueText } from '@berth/api';
import type { JSX } from 'preact';
import { getJson } from '../api/requests.ts';
import { apiPathOf, linkTo } from '../browser/location.ts';
import { ActionButton } from '../forms/action-dialog.tsx';
import { CapabilitiesField, NamesField, TextField, ValueField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { editedList, withEdits } from '../forms/merge-patch.ts';
import { PairsField, TEXT } from '../forms/pairs-field.tsx';
import { subjectOfAction } from './subject.ts';

/** The cell would only warn of a ratio of 0, and still make the rest of the change. */
const RATIO: ValueText<number> = {
  expected: 'a number above 0, such as 4 or 1.5',
  read: (text) => ((NUMBER.read(text) ?? 0) > 0 ? Number(text) : undefined),
  write: String,
};

/** The metadata that means something to Berth. */
const RULES: Readonly<Record<string, { label: string; form: ValueText<Metadata[string]> }>> = {
  max_instances_per_host: { label: 'Most instances on a host', form: AMOUNT },
  max_io_ops_per_host: { label: 'Most I/O operations on a host', form: AMOUNT },
  cpu_allocation_ratio: { label: 'Allocation ratio of VCPU', form: RATIO },
  ram_allocation_ratio: { label: 'Allocation ratio of memory', form: RATIO },
  disk_allocation_ratio: { label: 'Allocation ratio of disk', form: RATIO },
  availability_zone: {
    label: 'Zone of its hosts',
    form: { ...TEXT, expected: 'in place of the one that they report' },
  },
  filter_tenant_id: { label: 'Only these tenants', form: { ...TEXT, expected: 'with commas between them' } },
  isolated: { label: 'Only for boots that name it', form: SWITCH },
};

export function NewAggregate(): JSX.Element {
  return (
    <ActionButton
      label="New aggregate"
      variant="primary"
      messages={(values) => [
        {
          type: 'aggregate.set',
          ifNew: true,
          aggregate: values.newName('aggregate'),
          providers: values.names('providers'),
          metadata: { max_instances_per_host: values.valueOrNone('limit', AMOUNT) },
        },
      ]}
      redirectTo={(values) => linkTo('aggregates', { name: values.text('aggregate') })}
    >
      <TextField label="Name" name="aggregate" required />
      <NamesField label="Hosts" name="providers" noun="host" />
      <ValueField label="Most instances on a host" name="limit" form={AMOUNT} example="no limit" />
    </ActionButton>
  );
}

function changeOf(aggregate: string): object {
  return { type: 'aggregate.set', ifExists: true, aggregate };
}

export function SetLimits({ aggregate, metadata }: AggregateDocument): JSX.Element {
  const texts = Object.entries(metadata).map(([key, value]) => [key, String(value).trim()] as const);
  const others = Object.fromEntries(texts.filter(([key, text]) => !Object.hasOwn(RULES, key) && text !== ''));
  const rules = Object.fromEntries(
    texts.map(([key, text]) => [key, Object.hasOwn(RULES, key) ? RULES[key]?.form.read(text) : undefined]),
  );
  const shown = { ...rules, isolated: rules.isolated ?? false, ...others };
  const wantedIn = (values: FormValues): object => ({
    ...Object.fromEntries(Object.entries(RULES).map(([key, { form }]) => [key, values.valueOrNone(key, form)])),
    ...values.pairs('others', TEXT),
  });
  return (
    <ActionButton
      label="Set limits"
      title={`Set the limits of ${aggregate}`}
      description="The lowest value among a host's aggregates holds. A change takes effect at once, and an empty field sets nothing."
      messages={(values) => withEdits(changeOf(aggregate), { metadata: shown }, { metadata: wantedIn(values) })}
    >
      {Object.entries(RULES).map(([key, rule]) => (
        <ValueField key={key} name={key} {...rule} initial={shown[key as keyof typeof shown]} />
      ))}
      <PairsField label="Other metadata" name="others" nouns={['Key', 'Value']} form={TEXT} initial={others} />
    </ActionButton>
  );
}

export function SetCapabilities({ aggregate, capabilities: shown }: AggregateDocument): JSX.Element {
  async function messages(values: FormValues): Promise<object[]> {
    const capabilities = await editedList(
      shown,
      values.capabilities('capabilities'),
      async () => (await getJson<AggregateDocument>(apiPathOf('aggregates', aggregate))).capabilities,
    );
    return withEdits(changeOf(aggregate), {}, { capabilities });
  }
  return (
    <ActionButton label="Set capabilities" description="Every member has these." messages={messages}>
      <CapabilitiesField label="Capabilities" name="capabilities" initial={shown} />
    </ActionButton>
  );
}

export function ChangeMembers({ aggregate }: AggregateDocument): JSX.Element {
  return (
    <ActionButton
      label="Change members"
      messages={(values) =>
        withEdits(
          changeOf(aggregate),
          { addProviders: [], removeProviders: [] },
          { addProviders: values.names('add'), removeProviders: values.names('remove') },
        )
      }
    >
      <NamesField label="Add" name="add" noun="host" />
      <NamesField label="Remove" name="remove" noun="host" />
    </ActionButton>
  );
}

export function DeleteAggregates({ names, redirect }: { names: readonly string[]; redirect?: string }): JSX.Element {
  const { subject, list } = subjectOfAction(names, 'aggregate');
  return (
    <ActionButton
      label="Delete"
      title={`Delete ${subject}`}
      description={`${list} The hosts stay, and lose the limits and capabilities that they had as members.`}
      variant="danger"
      messages={() => names.map((aggregate) => ({ type: 'aggregate.delete', aggregate }))}
      redirectTo={() => redirect}
    />
  );
}
