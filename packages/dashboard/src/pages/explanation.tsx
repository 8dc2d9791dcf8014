import type { ExplanationDocument, Verdict } from '@berth/contracts';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { routeOf, withQuery } from '../addresses.ts';
import { formatNumber, formatShare } from '../format.ts';
import { Entries } from '../forms/entries.ts';
import { NumberField, TextField } from '../forms/fields.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { Card } from '../parts/frames.tsx';
import { Badge, Bar, Link } from '../parts/labels.tsx';
import { Why } from '../parts/reason.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';

/** It judges every host, so it is read less often than the rest. */
const EVERY_MS = 5000;

export function Explanation({ workload }: { workload: string }): JSX.Element {
  const [question, setQuestion] = useState({});
  const reading = useReading<ExplanationDocument>(
    withQuery(`${routeOf('workloads', workload)}/explanation`, question),
    EVERY_MS,
  );
  function ask(event: SubmitEvent): void {
    event.preventDefault();
    const entries = new Entries(event.currentTarget as HTMLFormElement);
    setQuestion({ host: entries.text('host'), instance: entries.text('instance') });
  }
  return (
    <Card
      title="Explanation"
      note="One instance, judged as if it were placed anew now. The lowest cost wins."
    >
      <form class="filters" onSubmit={ask}>
        <NumberField label="Instance" name="instance" example={String(reading.data?.instance ?? '')} />
        <TextField label="Why not on this host?" name="host" />
        <button type="submit">Explain</button>
      </form>
      <Shown reading={reading}>
        {({ reason, placed, asked, alternatives }) => (
          <>
            {reason && (
              <div class="stack">
                <h3>Why it waits</h3>
                <Why reason={reason} />
              </div>
            )}
            {(placed || asked) && (
              <div class="columns">
                {placed && <Judgement title="It is on" verdict={placed} />}
                {asked && <Judgement title="If it were on" verdict={asked} />}
              </div>
            )}
            {alternatives.length > 0 && <Alternatives verdicts={alternatives} />}
          </>
        )}
      </Shown>
    </Card>
  );
}

function Judgement({ title, verdict }: { title: string; verdict: Verdict }): JSX.Element {
  const { host, fits, cost, costs, objections } = verdict;
  return (
    <div class="inset">
      <h3 class="list">
        {title} <Link to="providers" name={host} /> <Badge word={fits ? 'fits' : 'refused'} />
        {cost !== undefined && <span class="note">cost {formatCost(cost)}</span>}
      </h3>
      <Objections objections={objections} />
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

function Objections({ objections }: Pick<Verdict, 'objections'>): JSX.Element {
  return (
    <>
      {objections.map(({ rule, message }) => (
        <p key={rule}>
          <code>{rule}</code> {message}
        </p>
      ))}
    </>
  );
}

function Alternatives({ verdicts }: { verdicts: readonly Verdict[] }): JSX.Element {
  return (
    <Table
      rows={verdicts}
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
            <Objections objections={objections} />
          </>
        ),
      }}
    />
  );
}

/** The weights that only break ties are as small as 1e-9. */
function formatCost(cost: number): string {
  return cost > 0 && cost < 0.001 ? cost.toExponential(1) : formatNumber(cost);
}
