import type { Policy, PolicyDocument } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { PageHeader } from '../components/containers.tsx';
import { Loaded } from '../components/loaded.tsx';
import { Table } from '../components/table.tsx';
import { ActionButton } from '../forms/action-button.tsx';
import { TextField } from '../forms/fields.tsx';
import { patchFrom } from '../forms/merge-patch.ts';

const DESCRIPTIONS: Record<keyof Policy, string> = {
  strategy: 'spread, pack or dense',
  maxInstancesPerHost: 'The limit for hosts whose aggregates set none',
  maxIoOpsPerHost: 'The limit for hosts whose aggregates set none',
  maxLoad: 'A host that reports more load takes nothing new',
  highLoad: 'A rebalance relieves hosts from this load on; by default maxLoad, or else 0.8',
  autoRebalance: 'Whether the cell relieves hot hosts, and mends broken groups, by itself',
  limitCapacity: 'If false, amounts are recorded but not enforced',
  allocationRatios: 'Overcommit by class, such as {"VCPU": 4}',
  resourceWeights: "How much each class counts in the strategy's cost",
  costs: 'The weight of each cost',
  constraints: "A plugin's constraint holds unless it is listed as false",
  rules: "A plugin's queue order, admission rule or victim rule applies unless it is listed as false",
  topologyLevels: 'The levels of distance, narrowest first',
  solver: "greedy, milp or a plugin's",
  solverBudgetMs: 'How long a solver may search',
  newProviders: 'enabled, or disabled until an operator enables each',
  preemption: 'Whether a request may evict lower priorities',
  overCapacity: 'When a host shrinks: keep its instances, or shed the lowest priorities',
  spare: 'Room to restart what is not preemptible after a loss, such as {"level": "rack", "count": 1}',
  stopGraceSeconds: 'How long an instance waits for a victim on another host to be stopped',
  reserveAfterSeconds: 'Room is held for a request that has waited this long',
  shareHalfLifeSeconds: "After this long, past use counts half towards a tenant's share",
  maxRequestAgeSeconds: 'A request that has lain unread for longer is refused as expired',
  startGraceSeconds: 'An instance counts as running after this long without a report',
  moveTimeoutSeconds: 'A move is undone after this long',
  maxMovesPerHost: 'How many instances a drain or a rebalance moves off a host at a time',
  maxStartAttempts: 'How many hosts may fail to start an instance',
  maxHostFailures: 'A host is set aside when its failed starts have this many causes',
  setAsideSeconds: 'How long it is set aside',
  evacuateAfterSeconds: 'A host counts as fenced this long after it went down',
};
const SETTINGS = Object.keys(DESCRIPTIONS) as Array<keyof Policy>;

export function PolicyPage(): JSX.Element {
  const polled = usePolling<PolicyDocument>('v1/policy');
  return (
    <>
      <PageHeader title="Policy" note="What holds for the whole cell. A change takes effect at once." />
      <div class="card">
        <Loaded polled={polled}>
          {({ policy, set }) => (
            <Table
              rows={SETTINGS}
              keyOf={String}
              columns={{
                Setting: String,
                Value: (setting) =>
                  policy[setting] === undefined ? (
                    <span class="note">none</span>
                  ) : (
                    <code>{formatValue(policy[setting])}</code>
                  ),
                'Comes from': (setting) =>
                  Object.hasOwn(set, setting) ? <b>operator</b> : <span class="note">default</span>,
                Meaning: (setting) => <span class="note">{DESCRIPTIONS[setting]}</span>,
                '': (setting) => <ChangeButton setting={setting} current={policy[setting]} />,
              }}
            />
          )}
        </Loaded>
      </div>
    </>
  );
}

function ChangeButton({ setting, current }: { setting: keyof Policy; current: unknown }): JSX.Element {
  return (
    <ActionButton
      label="Change"
      title={`Change ${setting}`}
      variant="quiet"
      description={`${DESCRIPTIONS[setting]}. An empty value restores the default.`}
      messages={(values) => {
        const wanted = typeof current === 'string' ? values.text('value') : values.json('value', 'the value');
        return [{ type: 'policy.set', policy: { [setting]: patchFrom(current, wanted) } }];
      }}
    >
      <TextField label="Value" name="value" initial={formatValue(current)} />
    </ActionButton>
  );
}

function formatValue(value: unknown): string | undefined {
  return typeof value === 'string' ? value : JSON.stringify(value, null, 1)?.replace(/\n */g, ' ');
}
