import type { ExplanationDocument, HostEvaluation } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, pushQuery, queryValue, withQuery } from '../browser/location.ts';
import { Card } from '../components/containers.tsx';
import { formatNumber, formatShare, withLocalTimes } from '../components/format.ts';
import { Badge, Bar, Link } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { ReasonDetails } from '../components/results.tsx';
import { Table } from '../components/table.tsx';
import { NumberField, TextField } from '../forms/fields.tsx';
import { submittedValues } from '../forms/form-values.ts';

/** An explanation evaluates every host, so it is polled less often than other routes. */
const POLL_INTERVAL_MS = 5000;

export function Explanation({ workload, tenant }: { workload: string; tenant?: string }): JSX.Element {
  const query = { host: queryValue('host'), instance: queryValue('instance') };
  const path = withQuery(`${apiPathOf('workloads', workload)}/explanation`, { ...query, tenant });
  const polled = usePolling<ExplanationDocument>(path, { intervalMs: POLL_INTERVAL_MS });
  function onSubmit(event: SubmitEvent): void {
    const values = submittedValues(event);
    pushQuery({ host: values.text('host'), instance: values.text('instance') });
  }
  return (
    <Card title="Explanation" note="One instance, evaluated as if it were placed anew now. The lowest cost wins.">
      <form class="filters" onSubmit={onSubmit}>
        <NumberField
          label="Instance"
          name="instance"
          initial={query.instance}
          example={String(polled.data?.instance ?? '')}
        />
        <TextField label="Why not on this host?" name="host" initial={query.host} />
        <button type="submit">Explain</button>
      </form>
      <Loaded polled={polled}>
        {({ reason, notes, placed, asked, alternatives }) => (
          <>
            {reason && (
              <div class="stack">
                <h3>{placed ? "Why it can't move" : 'Why it waits'}</h3>
                <ReasonDetails reason={reason} />
              </div>
            )}
            {notes.length > 0 && (
              <ul>
                {notes.map((note) => (
                  <li key={note}>{withLocalTimes(note)}</li>
                ))}
              </ul>
            )}
            {(placed || asked) && (
              <div class="columns">
                {placed && <EvaluatedHost title="It is on" evaluation={placed} />}
                {asked && <EvaluatedHost title="If it were on" evaluation={asked} />}
              </div>
            )}
            {alternatives.length > 0 && <Alternatives evaluations={alternatives} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function EvaluatedHost({ title, evaluation }: { title: string; evaluation: HostEvaluation }): JSX.Element {
  const { host, fits, cost, costs, objections } = evaluation;
  return (
    <div class="inset">
      <h3 class="list">
        {title} <Link to="providers" name={host} /> <Badge status={fits ? 'fits' : 'refused'} />
        {cost !== undefined && <span class="note">cost {formatCost(cost)}</span>}
      </h3>
      {objections.map(objectionLine)}
      {costs.length > 0 && (
        <Table
          rows={costs}
          keyOf={({ name }) => name}
          columns={{
            Cost: ({ name }) => name,
            Weight: ({ weight }) => formatCost(weight),
            Value: ({ value }) => formatCost(value),
            Share: ({ share }) => (
              <span class="share">
                <Bar share={share} /> {formatShare(share)}
              </span>
            ),
          }}
        />
      )}
    </div>
  );
}

function objectionLine({ rule, message }: HostEvaluation['objections'][number]): JSX.Element {
  return (
    <p key={rule}>
      <code>{rule}</code> {message}
    </p>
  );
}

function Alternatives({ evaluations }: { evaluations: readonly HostEvaluation[] }): JSX.Element {
  return (
    <Table
      rows={evaluations}
      keyOf={({ host }) => host}
      columns={{
        'Best other hosts': ({ host }) => <Link to="providers" name={host} />,
        Cost: ({ cost }) => cost !== undefined && formatCost(cost),
        'Made of': ({ costs, objections }) => (
          <>
            {costs
              .filter(({ share }) => share >= 0.005)
              .map(({ name, share }) => `${name} ${formatShare(share)}`)
              .join(', ')}
            {objections.map(objectionLine)}
          </>
        ),
      }}
    />
  );
}

/** Uses an exponent for tiny values: tie-breaking weights are as small as 1e-9. */
function formatCost(cost: number): string {
  return cost > 0 && cost < 0.001 ? cost.toExponential(1) : formatNumber(cost);
}
