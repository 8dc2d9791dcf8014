import { NUMBER, type TenantDocument } from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { ActionButton } from '../forms/action-dialog.tsx';
import { AmountsField, TextField, ValueField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { withEdits } from '../forms/merge-patch.ts';
import { TEXT } from '../forms/pairs-field.tsx';

type Settings = Partial<Pick<TenantDocument, 'parent' | 'weight' | 'quota' | 'limit'>>;

export function NewTenant(): JSX.Element {
  return (
    <ActionButton
      label="New tenant"
      variant="primary"
      messages={(values) => [
        { type: 'tenant.set', ifNew: true, tenant: values.newName('tenant'), ...settingsIn(values) },
      ]}
      redirectTo={(values) => linkTo('tenants', { name: values.text('tenant') })}
    >
      <TextField label="Name" name="tenant" size="wide" required />
      <SettingFields />
    </ActionButton>
  );
}

export function TenantActions({ tenant, set, parent, weight, quota, limit }: TenantDocument): JSX.Element {
  const shown = { parent, weight, quota, limit };
  return (
    <>
      <ActionButton
        label="Change"
        title={`Change ${tenant}`}
        description="What you remove from a field is removed. Lowering a limit evicts nothing."
        messages={(values) => withEdits({ type: 'tenant.set', ifExists: set, tenant }, shown, settingsIn(values))}
      >
        <SettingFields {...shown} />
      </ActionButton>
      {set && (
        <ActionButton
          label="Delete"
          title={`Delete ${tenant}`}
          description="Its workloads stay, without a quota or a limit."
          variant="danger"
          messages={() => [{ type: 'tenant.delete', tenant }]}
          redirectTo={() => linkTo('tenants')}
        />
      )}
    </>
  );
}

function SettingFields({ parent, weight, quota, limit }: Settings): JSX.Element {
  return (
    <>
      <AmountsField label="Quota" name="quota" initial={quota} example="VCPU=64, MEMORY_MB=256G, GPU_MILLI=8000" />
      <AmountsField label="Limit" name="limit" initial={limit} example="VCPU=128" />
      <TextField label="Parent" name="parent" initial={parent} example="none" />
      <ValueField label="Weight" name="weight" form={NUMBER} initial={weight} example="1" />
    </>
  );
}

function settingsIn(values: FormValues): Settings {
  return {
    parent: values.valueOrNone('parent', TEXT),
    weight: values.value('weight', NUMBER),
    quota: values.amounts('quota'),
    limit: values.amounts('limit'),
  };
}
