import type { PolicyDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { Action } from '../forms/action.tsx';
import { TextField } from '../forms/fields.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { PageHead } from '../parts/frames.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';

export function PolicyPage(): JSX.Element {
  const reading = useReading<PolicyDocument>('v1/policy');
  return (
    <>
      <PageHead title="Policy" note="What holds for the whole cell" actions={<ChangePolicy />} />
      <div class="card">
        <Shown reading={reading}>
          {({ policy, set }) => (
            <Table
              rows={Object.entries(policy)}
              keyOf={([setting]) => setting}
              columns={{
                Setting: ([setting]) => setting,
                Value: ([, value]) => <code>{JSON.stringify(value)}</code>,
                'Comes from': ([setting]) =>
                  Object.hasOwn(set, setting) ? <b>operator</b> : <span class="note">default</span>,
              }}
            />
          )}
        </Shown>
      </div>
    </>
  );
}

function ChangePolicy(): JSX.Element {
  return (
    <Action
      label="Change a setting"
      look="primary"
      about="It takes effect at once. An empty value restores the default."
      messages={(entries) => [
        {
          type: 'policy.set',
          policy: { [entries.text('setting') ?? '']: entries.json('value', 'the value') ?? null },
        },
      ]}
    >
      <TextField label="Setting" name="setting" example="maxInstancesPerHost" required />
      <TextField label="Value, in JSON" name="value" example='20, or "pack"' />
    </Action>
  );
}
