import type { JSX } from 'preact';
import { ApiError, getJson } from '../api/requests.ts';
import { apiPathOf, isUrlSafeName } from '../browser/location.ts';
import { ActionButton } from './action-button.tsx';
import { LinesField, ResourceFields, TextField } from './fields.tsx';
import type { FormValues } from './form-values.ts';

export function AddHosts(): JSX.Element {
  return (
    <ActionButton
      label="Add hosts"
      variant="primary"
      description="A host usually reports itself, with berth compute-reporter. This reports for one that doesn't."
      messages={reports}
    >
      <LinesField label="Names, one on a line" name="providers" example={'h1\nh2'} required />
      <ResourceFields cpus={16} memory={64} disk={1000} />
      <TextField label="Zone" name="zone" example="a" />
      <TextField label="Rack" name="rack" example="r1" />
      <TextField label="Capabilities" name="capabilities" example="storage:ssd, hw:cpu:avx2" />
    </ActionButton>
  );
}

async function reports(values: FormValues): Promise<object[]> {
  const providers = values.lines('providers') ?? [];
  for (const provider of providers.filter(isUrlSafeName)) await requireNew(provider);
  return providers.map((provider) => ({
    type: 'provider.inventory',
    provider,
    inventory: values.resources(),
    capabilities: values.list('capabilities'),
    topology: { zone: values.text('zone'), rack: values.text('rack') },
  }));
}

/** An inventory report would replace everything that an existing host has, including its devices. */
async function requireNew(provider: string): Promise<void> {
  try {
    await getJson(apiPathOf('providers', provider));
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return;
    throw error;
  }
  throw new Error(`${provider} exists already`);
}
