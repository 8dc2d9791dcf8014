import type { Policy, PolicyDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { Action } from '../forms/action.tsx';
import { TextField } from '../forms/fields.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { PageHead } from '../parts/frames.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';

const MEANINGS: Record<keyof Policy, string> = {
  strategy: 'spread, pack or dense',
  maxInstancesPerHost: 'The limit for hosts whose aggregates set none',
  maxIoOpsPerHost: 'The limit for hosts whose aggregates set none',
  maxLoad: 'A host that reports more load takes nothing new',
  limitCapacity: 'If false, amounts are recorded but not enforced',
  allocationRatios: 'Overcommit by class, such as {"VCPU": 4}',
  resourceWeights: "How much each class counts in the strategy's cost",
  costs: 'The weight of each cost',
  constraints: "A plugin's constraint holds unless it is listed as false",
  topologyLevels: 'The levels of distance, narrowest first',
  solver: "greedy, milp or a plugin's",
  solverBudgetMs: 'How long a solver may search',
  newProviders: 'enabled, or disabled until an operator enables each',
  preemption: 'Whether a request may evict lower priorities',
  overCapacity: 'When a host shrinks: keep its instances, or shed the lowest priorities',
  reserveAfterSeconds: 'Room is held for a request that has waited this long',
  startGraceSeconds: 'An instance counts as running after this long without a report',
  moveTimeoutSeconds: 'A move is undone after this long',
  maxMovesPerHost: 'How many instances a drain moves off a host at a time',
  maxStartAttempts: 'How many hosts may fail to start an instance',
  maxHostFailures: 'A host is set aside when this many workloads in a row fail to start',
  setAsideSeconds: 'How long it is set aside',
  evacuateAfterSeconds: 'A host counts as fenced this long after it went down',
};
const SETTINGS = Object.keys(MEANINGS) as Array<keyof Policy>;

export function PolicyPage(): JSX.Element {
  const reading = useReading<PolicyDocument>('v1/policy');
  return (
    <>
      <PageHead title="Policy" note="What holds for the whole cell. A change takes effect at once." />
      <div class="card">
        <Shown reading={reading}>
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
                    <code>{written(policy[setting])}</code>
                  ),
                'Comes from': (setting) =>
                  Object.hasOwn(set, setting) ? <b>operator</b> : <span class="note">default</span>,
                Meaning: (setting) => <span class="note">{MEANINGS[setting]}</span>,
                '': (setting) => <Change setting={setting} present={policy[setting]} />,
              }}
            />
          )}
        </Shown>
      </div>
    </>
  );
}

function Change({ setting, present }: { setting: keyof Policy; present: unknown }): JSX.Element {
  return (
    <Action
      label="Change"
      title={`Change ${setting}`}
      look="quiet"
      about={`${MEANINGS[setting]}. An empty value restores the default.`}
      messages={(entries) => {
        const wanted =
          typeof present === 'string' ? entries.text('value') : entries.json('value', 'the value');
        return [{ type: 'policy.set', policy: { [setting]: patchFrom(present, wanted) } }];
      }}
    >
      <TextField label="Value" name="value" initial={written(present)} />
    </Action>
  );
}

function written(value: unknown): string | undefined {
  return typeof value === 'string' ? value : JSON.stringify(value, null, 1)?.replace(/\n */g, ' ');
}

/** The cell merges a dictionary into the one that it has, so a key that was deleted must be sent as null. */
function patchFrom(present: unknown, wanted: unknown): unknown {
  if (!isDictionary(present) || !isDictionary(wanted)) return wanted ?? null;
  const cleared = Object.keys(present).flatMap((key) => (Object.hasOwn(wanted, key) ? [] : [[key, null]]));
  const changed = Object.entries(wanted).filter(([key, value]) => value !== present[key]);
  return Object.fromEntries([...cleared, ...changed]);
}

/** The contracts have this too, but beside schemas, which would bring zod into the page. */
function isDictionary(value: unknown): value is Record<string, unknown> {
  return value instanceof Object && !Array.isArray(value);
}
