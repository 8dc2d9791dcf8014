// The forms that say what a host has.
import type { DetailsDocument, ProviderDocument, Resources } from '@berth/api';
import type { JSX } from 'preact';
import { getJson } from '../api/requests.ts';
import { apiPathOf } from '../browser/location.ts';
import { ActionButton } from '../forms/action-dialog.tsx';
import { CapabilitiesField, NamesField, ResourceFields, TextField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { editedList, withEdits } from '../forms/merge-patch.ts';
import { PairsField, TEXT } from '../forms/pairs-field.tsx';

export function AddHosts(): JSX.Element {
  function reports(values: FormValues): object[] {
    const providers = values.newNames('providers');
    const inventory = values.resources();
    if (Object.keys(inventory).length === 0) values.refuse('cpus', 'or another amount must be above 0');
    const host = { inventory, topology: topologyIn(values), capabilities: values.capabilities('capabilities') };
    return providers.map((provider) => ({ type: 'provider.inventory', ifNew: true, provider, ...host }));
  }
  return (
    <ActionButton
      label="Add hosts"
      variant="primary"
      description="A host usually reports itself, with berth compute-reporter. This reports for one that doesn't. Give 0 for what the hosts lack."
      messages={reports}
    >
      <NamesField label="Names" name="providers" noun="host" required />
      <ResourceFields initial={{ VCPU: 16, MEMORY_MB: 65_536, DISK_GB: 1000 }} required />
      <TopologyFields topology={{}} />
      <CapabilitiesField label="Capabilities" name="capabilities" />
    </ActionButton>
  );
}

export function EditProvider({ details }: { details: DetailsDocument }): JSX.Element {
  const { provider: document, reporter } = details;
  const { provider } = document;
  const editable = 'root' in document || reporter ? undefined : document;
  const shown = editable && {
    inventory: editable.baremetal ? undefined : totalsOf(editable),
    topology: editable.topology,
  };
  const given = operatorCapabilitiesIn(details);
  async function messages(values: FormValues): Promise<object[]> {
    const wanted = shown && { inventory: shown.inventory && values.resources(), topology: topologyIn(values) };
    const capabilities = await editedList(given, values.capabilities('capabilities'), async () =>
      operatorCapabilitiesIn(await getJson(`${apiPathOf('providers', provider)}/details`)),
    );
    return withEdits({ type: 'provider.set', provider }, { ...shown }, { ...wanted, capabilities });
  }
  const source = reporter ?? ('root' in document && `its host, ${document.root}`);
  return (
    <ActionButton
      label="Edit"
      title={`Edit ${provider}`}
      description={
        source
          ? `Its amounts and its place come from ${source}, so change them there.`
          : 'What you leave as it is stays. The amounts are its own totals, without its devices and before any ratio.'
      }
      messages={messages}
    >
      {shown?.inventory && <ResourceFields initial={shown.inventory} required />}
      {shown && <TopologyFields topology={shown.topology} />}
      <CapabilitiesField label="Capabilities from the operator" name="capabilities" initial={given} />
    </ActionButton>
  );
}

function TopologyFields({ topology: { zone, rack, ...others } }: Pick<ProviderDocument, 'topology'>): JSX.Element {
  return (
    <>
      <TextField label="Zone" name="zone" initial={zone} example="a" />
      <TextField label="Rack" name="rack" initial={rack} example="r1" />
      <PairsField label="Other levels" name="levels" nouns={['Level', 'Domain']} form={TEXT} initial={others} />
    </>
  );
}

function topologyIn(values: FormValues): object {
  return { zone: values.text('zone'), rack: values.text('rack'), ...values.pairs('levels', TEXT) };
}

function totalsOf({ inventory }: ProviderDocument): Resources {
  return Object.fromEntries(
    Object.entries(inventory).flatMap(([name, { total }]) => (total > 0 ? [[name, total]] : [])),
  );
}

function operatorCapabilitiesIn({ provider: { provider }, capabilities }: DetailsDocument): string[] {
  return capabilities.flatMap((row) =>
    row.provider === provider && row.sources.includes('operator') ? row.capability : [],
  );
}
