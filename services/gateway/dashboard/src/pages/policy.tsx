import { DEFAULT_POLICY, type Policy, type PolicyDocument } from '@berth/api';
import type { JSX } from 'preact';
import { ChangeSetting, formatSetting } from '../actions/policy.tsx';
import { MEANINGS } from '../actions/policy-meanings.ts';
import { usePolling } from '../api/use-polling.ts';
import { PageHeader } from '../components/containers.tsx';
import { Loaded } from '../components/loaded.tsx';
import { Table } from '../components/table.tsx';

const SETTINGS = Object.keys(MEANINGS) as Array<keyof Policy>;

export function PolicyPage(): JSX.Element {
  const polled = usePolling<PolicyDocument>('v1/policy');
  return (
    <>
      <PageHeader title="Policy" note="What holds for the whole cell. A change takes effect at once." />
      <div class="card">
        <Loaded polled={polled}>{(document) => <Settings {...document} />}</Loaded>
      </div>
    </>
  );
}

function Settings({ policy, set }: PolicyDocument): JSX.Element {
  const inForce = policy as Policy;
  return (
    <Table
      rows={SETTINGS}
      keyOf={String}
      columns={{
        Setting: String,
        Value: (setting) => <b>{formatSetting(setting, inForce)}</b>,
        'Comes from': (setting) =>
          Object.hasOwn(set, setting) ? (
            <>
              operator <small>(default: {formatSetting(setting, DEFAULT_POLICY)})</small>
            </>
          ) : (
            <span class="note">default</span>
          ),
        Meaning: (setting) => <span class="note">{MEANINGS[setting]}</span>,
        '': (setting) => <ChangeSetting setting={setting} policy={inForce} variant="quiet" />,
      }}
    />
  );
}
