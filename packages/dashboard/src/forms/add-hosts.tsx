import type { JSX } from 'preact';
import { Action } from './action.tsx';
import type { Entries } from './entries.ts';
import { LinesField, ResourceFields, TextField } from './fields.tsx';

export function AddHosts(): JSX.Element {
  return (
    <Action
      label="Add hosts"
      look="primary"
      about="A host usually reports itself, with berth compute-reporter. This reports for it, and replaces the inventory of a host that has the same name."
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

function reports(entries: Entries): object[] {
  return (entries.lines('providers') ?? []).map((provider) => ({
    type: 'provider.inventory',
    provider,
    inventory: entries.resources(),
    capabilities: entries.list('capabilities'),
    topology: { zone: entries.text('zone'), rack: entries.text('rack') },
  }));
}
