import type { JSX } from 'preact';
import { hasRoute, routeOf } from '../addresses.ts';
import { CallFailure, read } from '../gateway/calls.ts';
import { Action } from './action.tsx';
import type { Entries } from './entries.ts';
import { LinesField, ResourceFields, TextField } from './fields.tsx';

export function AddHosts(): JSX.Element {
  return (
    <Action
      label="Add hosts"
      look="primary"
      about="A host usually reports itself, with berth compute-reporter. This reports for one that doesn't."
      messages={reports}
    >
      <LinesField label="Names, one on a line" name="providers" example={'h1\nh2'} required />
      <ResourceFields cpus={16} memory={64} disk={1000} />
      <TextField label="Zone" name="zone" example="a" />
      <TextField label="Rack" name="rack" example="r1" />
      <TextField label="Capabilities" name="capabilities" example="storage:ssd, hw:cpu:avx2" />
    </Action>
  );
}

async function reports(entries: Entries): Promise<object[]> {
  const providers = entries.lines('providers') ?? [];
  for (const provider of providers.filter(hasRoute)) await requireNew(provider);
  return providers.map((provider) => ({
    type: 'provider.inventory',
    provider,
    inventory: entries.resources(),
    capabilities: entries.list('capabilities'),
    topology: { zone: entries.text('zone'), rack: entries.text('rack') },
  }));
}

/** A report would replace all that an existing host has, its devices too. */
async function requireNew(provider: string): Promise<void> {
  try {
    await read(routeOf('providers', provider));
  } catch (error) {
    if (error instanceof CallFailure && error.status === 404) return;
    throw error;
  }
  throw new Error(`${provider} exists already`);
}
