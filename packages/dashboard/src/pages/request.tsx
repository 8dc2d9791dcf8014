import { type CapacityDocument, counted, type Result } from '@berth/contracts';
import type { JSX } from 'preact';
import { formatNumber } from '../format.ts';
import type { Entries } from '../forms/entries.ts';
import { ChoiceField, LinesField, NumberField, ResourceFields, TextField } from '../forms/fields.tsx';
import { useAttempt } from '../forms/use-attempt.tsx';
import { type CallFailure, post, send } from '../gateway/calls.ts';
import { Card, Empty, PageHead } from '../parts/frames.tsx';
import { Outcome } from '../parts/outcome.tsx';
import { Why } from '../parts/reason.tsx';
import { Failure } from '../parts/shown.tsx';

const SPREADS = {
  '': 'anywhere',
  host: 'each on its own host',
  rack: 'each in its own rack',
  zone: 'each in its own zone',
};
const MORE_EXAMPLE = '{"parts": [{"resources": {"GPU_MILLI": 1000}, "count": 2}]}';

export function RequestPage(): JSX.Element {
  const { busy, answer, onSubmit } = useAttempt((entries, button) => ask(entries, button !== 'boot'));
  return (
    <>
      <PageHead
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
              <ChoiceField
                label="If there is no room"
                name="wait"
                choices={{ '': 'refuse', wait: 'wait for it' }}
              />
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
            {answer ?? (
              <Empty title="Nothing tried yet">
                Press Try to see where it would go, or which rules leave it no host.
              </Empty>
            )}
          </div>
        </Card>
      </div>
    </>
  );
}

async function ask(entries: Entries, dryRun: boolean): Promise<JSX.Element> {
  const fields = fieldsOf(entries);
  // What the JSON says must not turn a try into a boot, or into another message.
  const [result] = (await send([{ ...fields, type: 'boot', dryRun }])) as [Result];
  if (!dryRun || result.status !== 'placed') return <Outcome result={result} />;
  const { workload: _workload, wait: _wait, id: _id, type: _type, dryRun: _dryRun, ...shape } = fields;
  const room = await post<CapacityDocument>('v1/capacity', shape).then(
    (capacity) => <Room capacity={capacity} />,
    (failure: CallFailure) => failure.status !== 403 && <Failure failure={failure} />,
  );
  return (
    <div class="stack">
      <Outcome result={result} />
      {room}
    </div>
  );
}

function fieldsOf(entries: Entries): Record<string, unknown> {
  const [workload, level] = [entries.text('workload'), entries.text('spread')];
  const aggregate = entries.text('aggregate');
  const more = entries.json('more', 'more fields') ?? {};
  if (typeof more !== 'object' || Array.isArray(more))
    throw new Error(`more fields must be an object, such as ${MORE_EXAMPLE}`);
  return {
    workload,
    count: entries.number('count'),
    resources: entries.resources(),
    capabilities: { require: entries.list('capabilities') },
    aggregates: { require: aggregate && [aggregate] },
    topology: { zone: entries.text('zone') },
    groups: level && [{ name: workload, policy: 'anti-affinity', level }],
    tenant: entries.text('tenant'),
    priority: entries.number('priority'),
    wait: entries.text('wait') !== undefined,
    ...more,
  };
}

/** A request that fits has no funnel of its own, so this draws that of the first one that wouldn't. */
function Room({
  capacity: { fits, atLeast, hosts, runsOutFirst, reason },
}: {
  capacity: CapacityDocument;
}): JSX.Element {
  const limits = runsOutFirst.map((limit) => `${limit.what} on ${counted(limit.hosts, 'host')}`);
  return (
    <div class="inset">
      <h3>
        There is room for {atLeast && 'at least '}
        {formatNumber(fits)} like it, on {counted(hosts, 'host')}
      </h3>
      {limits.length > 0 && <p>What runs out first: {limits.join(', ')}.</p>}
      {!atLeast && (
        <>
          <h3>Why the one after them would be refused</h3>
          <Why reason={reason} />
        </>
      )}
    </div>
  );
}
