import { type CapacityDocument, DURATION, formatCount } from '@berth/api';
import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { type ApiError, postJson, token } from '../api/requests.ts';
import { isTenantToken } from '../api/token-scope.ts';
import { Card, EmptyState, PageHeader } from '../components/containers.tsx';
import { formatNumber } from '../components/format.ts';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { ReasonDetails } from '../components/results.tsx';
import { Table } from '../components/table.tsx';
import { isRejected, Outcome } from '../forms/delivery.tsx';
import {
  CapabilitiesField,
  ChoiceField,
  LinesField,
  NumberField,
  ResourceFields,
  TextField,
  TimeField,
  ValueField,
} from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { isDictionary } from '../forms/merge-patch.ts';
import { TEXT } from '../forms/pairs-field.tsx';
import { type Send, useSubmit } from '../forms/use-submit.tsx';
import { shapeOf } from './workloads.tsx';

const SPREADS = {
  '': 'anywhere',
  host: 'each on its own host',
  rack: 'each in its own rack',
  zone: 'each in its own zone',
};
const MORE_EXAMPLE = '{"parts": [{"resources": {"GPU_MILLI": 1000}, "count": 2}]}';

/** The cell has not checked it yet, so the fields from the JSON may be anything. */
type Boot = Readonly<Record<string, unknown>>;

interface BatchRow {
  readonly boot: Boot;
  readonly workload: string;
  readonly count: number;
  readonly shape: string;
}

/** It outlasts a visit to another page, but not the token that it was collected with. */
const batchRows = signal<readonly BatchRow[]>([]);
token.subscribe(() => setBatch([]));

function setBatch(rows: readonly BatchRow[]): void {
  batchRows.value = rows;
}

export function RequestPage(): JSX.Element {
  const batch = batchRows.value;
  const { busy, feedback, onSubmit, onInput } = useSubmit(async (values, send, button) => {
    if (button === 'try' || button === 'boot') return submitBoot(bootIn(values), button === 'try', send);
    if (button === 'add') return void setBatch([...batch, batchRowIn(values, batch)]);
    const delivery = await send([
      { type: 'batch', boots: batch.map(({ boot }) => boot), dryRun: button !== 'boot-batch' },
    ]);
    // What was refused stays, to be tried again.
    const { boots } = delivery.results[0] ?? {};
    if (button === 'boot-batch' && boots)
      setBatch(batch.filter((_, index) => !boots[index] || isRejected(boots[index])));
    return <Outcome delivery={delivery} />;
  });
  const submitter = (value: string, text: string): JSX.Element => (
    <button type="submit" value={value} class={value === 'try' ? 'primary' : undefined} aria-disabled={busy}>
      {text}
    </button>
  );
  return (
    <>
      <PageHeader
        title="Try or boot"
        note="Trying a request changes nothing. It is answered as the real one would be."
      />
      <div class="columns request">
        <Card title="Request">
          <form class="stack" onSubmit={onSubmit} onInput={onInput}>
            <BootFields />
            <div class="actions">
              {submitter('try', 'Try')}
              {submitter('boot', 'Boot')}
              {submitter('add', 'Add to a batch')}
            </div>
          </form>
        </Card>
        <div class="stack">
          {batch.length > 0 && (
            <Card title="Batch" note="Its boots are decided together, and each gets its own answer.">
              <BatchTable rows={batch} onRemove={(row) => busy || setBatch(batch.filter((each) => each !== row))} />
              <form class="actions" onSubmit={onSubmit}>
                {submitter('try-batch', 'Try the batch')}
                {submitter('boot-batch', 'Boot the batch')}
              </form>
            </Card>
          )}
          <Card title="Answer">
            <div aria-live="polite" ref={feedback && bringIntoView}>
              {feedback ?? (
                <EmptyState title="Nothing tried yet">
                  Press Try to see where it would go, or which rules leave it no host.
                </EmptyState>
              )}
            </div>
          </Card>
        </div>
      </div>
    </>
  );
}

/** The answer may be above the buttons, or in a narrow window below them. */
function bringIntoView(answer: HTMLElement | null): void {
  answer?.scrollIntoView({ block: 'nearest' });
}

function BootFields(): JSX.Element {
  return (
    <div class="fields">
      <TextField label="Workload" name="workload" initial="my-workload" required />
      <NumberField label="Instances" name="count" initial={1} min={1} required />
      <ResourceFields initial={{ VCPU: 2, MEMORY_MB: 4096 }} />
      <CapabilitiesField label="Required capabilities" name="capabilities" />
      <TextField label="Aggregate" name="aggregate" example="any" />
      <TextField label="Zone" name="zone" example="any" />
      <ChoiceField label="Instances go" name="spread" choices={SPREADS} />
      {!isTenantToken.value && <TextField label="Tenant" name="tenant" example="none" />}
      <NumberField label="Priority" name="priority" example="0" min={Number.MIN_SAFE_INTEGER} />
      <ChoiceField
        label="To a higher priority it"
        name="stays"
        choices={{ '': 'gives way', stays: 'never gives way' }}
      />
      <ChoiceField label="If there is no room" name="wait" choices={{ '': 'refuse', wait: 'wait for it' }} />
      <ChoiceField
        label="If one instance stops"
        name="gang"
        choices={{ '': 'the others go on', gang: 'all stop (a gang)' }}
      />
      <ValueField label="Duration" name="duration" form={DURATION} example="no end" />
      <TimeField label="Book it from" name="startAt" />
      <LinesField label="More fields of a boot, in JSON" name="more" example={MORE_EXAMPLE} />
    </div>
  );
}

function bootIn(values: FormValues): Boot {
  const [workload, level, aggregate] = [values.newName('workload'), values.text('spread'), values.text('aggregate')];
  const [durationSeconds, startAt] = [values.valueOrNone('duration', DURATION), values.time('startAt')];
  if (startAt && !durationSeconds) values.refuse('duration', 'is needed for a booking');
  const fields = {
    workload,
    count: values.number('count'),
    resources: values.resources(),
    capabilities: { require: values.capabilities('capabilities') },
    aggregates: { require: aggregate && [aggregate] },
    topology: { zone: values.text('zone') },
    groups: level && [{ name: workload, policy: 'anti-affinity', level }],
    tenant: values.valueOrNone('tenant', TEXT),
    priority: values.number('priority'),
    preemptible: values.text('stays') && false,
    wait: values.text('wait') && true,
    gang: values.text('gang') && true,
    durationSeconds,
    startAt,
  };
  return combined(fields, values.jsonObject('more', MORE_EXAMPLE), '', values) as Boot;
}

/** The JSON adds to what the fields say, and may not contradict it. */
function combined(fromFields: unknown, fromJson: unknown, path: string, values: FormValues): unknown {
  if (fromFields === undefined || fromFields === fromJson) return fromJson;
  if (Array.isArray(fromFields) && Array.isArray(fromJson)) return [...fromFields, ...fromJson];
  if (!isDictionary(fromFields) || !isDictionary(fromJson))
    return values.refuse('more', `contradicts the field above it for ${path.slice(1)}`);
  const own = new Map(Object.entries(fromFields));
  const added = Object.entries(fromJson).map(([key, value]) => [
    key,
    combined(own.get(key), value, `${path}.${key}`, values),
  ]);
  return { ...fromFields, ...Object.fromEntries(added) };
}

function batchRowIn(values: FormValues, batch: readonly BatchRow[]): BatchRow {
  const boot = bootIn(values);
  if (batch.some((row) => row.boot.workload === boot.workload && row.boot.tenant === boot.tenant))
    values.refuse('workload', `${boot.workload} is in the batch already`);
  const shape = shapeOf({ resources: values.resources() }) + (values.text('more') ? ', and more fields' : '');
  return { boot, workload: String(boot.workload), count: Number(boot.count), shape };
}

function BatchTable({ rows, onRemove }: { rows: readonly BatchRow[]; onRemove: (row: BatchRow) => void }): JSX.Element {
  return (
    <Table
      rows={rows}
      columns={{
        Workload: ({ workload }) => <span class="name">{workload}</span>,
        Instances: ({ count }) => count,
        'Each takes': ({ shape }) => shape,
        '': (row) => (
          <button type="button" class="quiet" aria-label={`Remove ${row.workload}`} onClick={() => onRemove(row)}>
            Remove
          </button>
        ),
      }}
    />
  );
}

async function submitBoot(boot: Boot, dryRun: boolean, send: Send): Promise<JSX.Element> {
  // `type` and `dryRun` come last, so that the user's JSON can't turn a dry run into a boot or another message.
  const delivery = await send([{ ...boot, type: 'boot', dryRun }]);
  const status = delivery.results[0]?.status;
  if (!dryRun || (status !== 'placed' && status !== 'booked')) return <Outcome delivery={delivery} />;
  const { workload: _workload, wait: _wait, id: _id, type: _type, dryRun: _dryRun, ...shape } = boot;
  const remaining = await postJson<CapacityDocument>('v1/capacity', shape).then(
    (capacity) => <RemainingCapacity {...capacity} />,
    (failure: ApiError) => failure.status !== 403 && <ApiErrorNotice failure={failure} />,
  );
  return (
    <div class="stack">
      <Outcome delivery={delivery} />
      {remaining}
    </div>
  );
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
