import type { WorkloadDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { linkTo, routeOf } from '../addresses.ts';
import { formatAllocations, formatTime } from '../format.ts';
import { Action } from '../forms/action.tsx';
import { NumberField, TextField } from '../forms/fields.tsx';
import { FinishMoves, movesOf } from '../forms/finish-moves.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { Card, Facts, PageHead } from '../parts/frames.tsx';
import { Badge, Link, links } from '../parts/labels.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';
import { Explanation } from './explanation.tsx';
import { shapeOf } from './workloads.tsx';

export function WorkloadPage({ name }: { name: string }): JSX.Element {
  const reading = useReading<WorkloadDocument>(routeOf('workloads', name));
  const { data } = reading;
  return (
    <>
      <PageHead
        title={name}
        note={data && <Badge word={data.status} />}
        actions={data && <Actions document={data} />}
      />
      <Shown reading={reading}>
        {(document) => (
          <>
            <Request document={document} />
            <Explanation workload={name} />
            <Instances document={document} />
          </>
        )}
      </Shown>
    </>
  );
}

function Actions({ document }: { document: WorkloadDocument }): JSX.Element {
  const { workload } = document;
  const moves = movesOf(document);
  return (
    <>
      {moves.length > 0 && <FinishMoves moves={moves} />}
      <Action
        label="Update"
        title={`Update ${workload}`}
        about="A field that is left empty stays as it is. Growth is all or none, and shrinking releases the highest numbers."
        messages={(entries) => [
          { type: 'update', workload, count: entries.number('count'), priority: entries.number('priority') },
        ]}
      >
        <NumberField label="Instances" name="count" min={1} />
        <NumberField label="Priority" name="priority" min={Number.MIN_SAFE_INTEGER} />
      </Action>
      <Action
        label="Move"
        title={`Move ${workload}`}
        messages={(entries) => [
          { type: 'move', workload, instance: entries.number('instance'), to: entries.text('to') },
        ]}
      >
        <NumberField label="Instance" name="instance" example="all" />
        <TextField label="To" name="to" example="the best other host" />
      </Action>
      <Action
        label="Release"
        title={`Release ${workload}`}
        about="All of its instances are stopped, and their resources are freed."
        look="danger"
        messages={() => [{ type: 'release', workload }]}
        leadsTo={() => linkTo('workloads')}
      />
    </>
  );
}

function Request({ document }: { document: WorkloadDocument }): JSX.Element {
  const { instances: _instances, status: _status, waiting: [wait] = [], ...definition } = document;
  return (
    <Card title="Request">
      <Facts
        facts={[
          ['each instance takes', shapeOf(document)],
          ['tenant', document.tenant],
          ['priority', document.priority ?? 0],
          ['waits since', wait && formatTime(wait.since)],
          ['gives up at', wait?.until && formatTime(wait.until)],
          ['room is held on', links('providers', wait?.reserved)],
        ]}
      />
      <details>
        <summary>The whole definition</summary>
        <pre>{JSON.stringify(definition, null, 2)}</pre>
      </details>
    </Card>
  );
}

function Instances({ document: { instances } }: { document: WorkloadDocument }): JSX.Element {
  return (
    <Card title="Instances">
      <Table
        rows={instances}
        keyOf={({ instance }) => instance}
        empty="None has a place yet."
        columns={{
          Instance: ({ instance }) => `#${instance}`,
          State: ({ state }) => <Badge word={state} />,
          Host: ({ host, move }) => (
            <>
              <Link to="providers" name={host} />
              {move && (
                <>
                  {' '}
                  → <Link to="providers" name={move.to} />
                </>
              )}
            </>
          ),
          Claim: ({ claim }) => claim,
          Takes: ({ allocations, host }) => formatAllocations(allocations, host),
        }}
      />
    </Card>
  );
}
