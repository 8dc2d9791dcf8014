import { type CapacityDocument, formatCount, type Result } from '@berth/api';
import type { JSX } from 'preact';
import { type ApiError, postJson, sendMessages } from '../api/requests.ts';
import { Card, EmptyState, PageHeader } from '../components/containers.tsx';
import { formatNumber } from '../components/format.ts';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { ReasonDetails, ResultDetails } from '../components/results.tsx';
import { ChoiceField, LinesField, NumberField, ResourceFields, TextField, TimeField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { useSubmit } from '../forms/use-submit.tsx';

const SPREADS = {
  '': 'anywhere',
  host: 'each on its own host',
  rack: 'each in its own rack',
  zone: 'each in its own zone',
};
const MORE_EXAMPLE = '{"parts": [{"resources": {"GPU_MILLI": 1000}, "count": 2}]}';

export function RequestPage(): JSX.Element {
  const { busy, feedback, onSubmit } = useSubmit((values, button) => submitBoot(values, button !== 'boot'));
  return (
    <>
      <PageHeader
        title="Try or boot"
        note="Trying a request changes nothing. It is answered as the real one would be."
      />
      <div class="columns request">
        <Card title="Request">
          <form class="stack" onSubmit={onSubmit}>
            <div class="fields">
              <TextField label="Workload" name="workload" initial="my-workload" required />
              <NumberField label="Instances" name="count" initial={1} min={1} />
            </div>
            <div class="fields">
              <ResourceFields cpus={2} memory={4} />
              <TextField label="Required capabilities" name="capabilities" example="storage:ssd, hw:*" />
              <TextField label="Aggregate" name="aggregate" example="any" />
              <TextField label="Zone" name="zone" example="any" />
              <ChoiceField label="Instances go" name="spread" choices={SPREADS} />
              <TextField label="Tenant" name="tenant" />
              <NumberField label="Priority" name="priority" example="0" min={Number.MIN_SAFE_INTEGER} />
              <ChoiceField label="If there is no room" name="wait" choices={{ '': 'refuse', wait: 'wait for it' }} />
              <ChoiceField
                label="If one instance stops"
                name="gang"
                choices={{ '': 'the others go on', gang: 'all stop (a gang)' }}
              />
              <NumberField label="Duration (min)" name="duration" example="no end" step="any" />
              <TimeField label="Book it from" name="startAt" />
              <LinesField label="More fields of a boot, in JSON" name="more" example={MORE_EXAMPLE} />
            </div>
            <div class="actions">
              <button type="submit" class="primary" aria-disabled={busy}>
                Try
              </button>
              <button type="submit" value="boot" aria-disabled={busy}>
                Boot
              </button>
            </div>
          </form>
        </Card>
        <Card title="Answer">
          <div aria-busy={busy} aria-live="polite">
            {feedback ?? (
              <EmptyState title="Nothing tried yet">
                Press Try to see where it would go, or which rules leave it no host.
              </EmptyState>
            )}
          </div>
        </Card>
      </div>
    </>
  );
}

async function submitBoot(values: FormValues, dryRun: boolean): Promise<JSX.Element> {
  const fields = fieldsOf(values);
  // `type` and `dryRun` come last, so that the user's JSON can't turn a dry run into a boot or another message.
  const [result] = (await sendMessages([{ ...fields, type: 'boot', dryRun }])) as [Result];
  if (!dryRun || !['placed', 'booked'].includes(result.status)) return <ResultDetails result={result} />;
  const { workload: _workload, wait: _wait, id: _id, type: _type, dryRun: _dryRun, ...shape } = fields;
  const remaining = await postJson<CapacityDocument>('v1/capacity', shape).then(
    (capacity) => <RemainingCapacity {...capacity} />,
    (failure: ApiError) => failure.status !== 403 && <ApiErrorNotice failure={failure} />,
  );
  return (
    <div class="stack">
      <ResultDetails result={result} />
      {remaining}
    </div>
  );
}

function fieldsOf(values: FormValues): Record<string, unknown> {
  const [workload, level] = [values.text('workload'), values.text('spread')];
  const aggregate = values.text('aggregate');
  const more = values.json('more', 'more fields') ?? {};
  if (typeof more !== 'object' || Array.isArray(more))
    throw new Error(`more fields must be an object, such as ${MORE_EXAMPLE}`);
  return {
    workload,
    count: values.number('count'),
    resources: values.resources(),
    capabilities: { require: values.list('capabilities') },
    aggregates: { require: aggregate && [aggregate] },
    topology: { zone: values.text('zone') },
    groups: level && [{ name: workload, policy: 'anti-affinity', level }],
    tenant: values.text('tenant'),
    priority: values.number('priority'),
    wait: values.text('wait') !== undefined,
    gang: values.text('gang') !== undefined,
    durationSeconds: values.number('duration', 60),
    startAt: values.time('startAt'),
    ...more,
  };
}

/** A request that fits has no funnel, so this shows how many more fit and the funnel of the first that does not. */
function RemainingCapacity({ fits, atLeast, hosts, runsOutFirst, reason }: CapacityDocument): JSX.Element {
  const limits = runsOutFirst.map((limit) => `${limit.what} on ${formatCount(limit.hosts, 'host')}`);
  return (
    <div class="inset">
      <h3>
        There is room for {atLeast && 'at least '}
        {formatNumber(fits)} like it, on {formatCount(hosts, 'host')}
      </h3>
      {limits.length > 0 && <p>What runs out first: {limits.join(', ')}.</p>}
      {!atLeast && (
        <>
          <h3>Why the one after them would be refused</h3>
          <ReasonDetails reason={reason} />
        </>
      )}
    </div>
  );
}
