import { type DrainDocument, type DrainMove, formatCount, type ReasonCode } from '@berth/api';
import type { JSX } from 'preact';
import { type Provider, SetDeadline } from '../actions/providers.tsx';
import { FinishMoves, MoveWorkload, ReleaseInstance } from '../actions/workloads.tsx';
import { Card } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Bar, instanceLink, keyOfLabel } from '../components/labels.tsx';
import { MOVE_COLUMNS, ReasonLine } from '../components/results.tsx';
import { Table } from '../components/table.tsx';

type Remaining = DrainDocument['stuck'][number];

const NO_ROOM = 'Free or add capacity, and the drain goes on by itself.';

/** The messages of the other codes say what to do. */
const ADVICE: Partial<Record<ReasonCode, string>> = {
  'no-capacity': NO_ROOM,
  'no-match': 'Add or enable a host or a pool that suits it, and the drain goes on by itself.',
  'search-limit': NO_ROOM,
  'move-budget': 'It goes once the others have started. To go sooner, move it yourself or raise its budget.',
};

export function Drain({ provider: { provider }, drain }: { provider: Provider; drain: DrainDocument }): JSX.Element {
  const { total, left, moves = [], stuck, held = [], queued, stopping, deadline } = drain;
  const actions = left > 0 && (
    <>
      <FinishMoves moves={moves} />
      <SetDeadline provider={provider} />
    </>
  );
  return (
    <Card title="Drain" note={describeDrain(drain)} actions={actions}>
      <Bar share={left === 0 ? 1 : 1 - left / total} />
      {moves.length > 0 && (
        <>
          <Table rows={moves} keyOf={keyOfLabel} columns={{ ...MOVE_COLUMNS, 'Waits for': awaitedBy }} />
          <p class="note">
            Without agents, press Finish moves. A move that no agent reports is undone after the policy's
            moveTimeoutSeconds.
          </p>
        </>
      )}
      <RemainingInstances heading="Can't leave" rows={stuck} />
      <RemainingInstances heading="Waits for its turn" rows={held} />
      {queued && (
        <p>
          {formatCount(queued, 'more instance')} will follow{' '}
          {moves.length > 0
            ? 'as these moves end. The policy sets how many leave at once, in maxMovesPerHost.'
            : 'once the scheduler has planned the moves, and room for them is free.'}
        </p>
      )}
      {stopping && <p>Its agent has yet to confirm the stop of {formatCount(stopping, 'evicted instance')}.</p>}
      <p class="note">
        {left === 0
          ? 'It takes nothing new until you enable it.'
          : `${deadline ? `What is left at ${formatTime(deadline)} is evicted.` : 'A deadline evicts what is left by then.'} Enable or Disable ends the drain.`}
      </p>
    </Card>
  );
}

export function describeDrain({ total, left, moving, moves = [], stuck }: DrainDocument): string {
  if (left === 0) return 'Drained: nothing is left here.';
  const arriving = moves.filter(({ arrives }) => arrives).length;
  return [
    `${total - left} of ${formatCount(total, 'instance')} moved off, ${moving} on the way`,
    arriving > 0 && `${arriving} still arriving`,
    stuck.length > 0 && `${stuck.length} stuck`,
  ]
    .filter(Boolean)
    .join(', ');
}

function awaitedBy({ from, to, startsAfter, arrives }: DrainMove): JSX.Element {
  return (
    <p>
      {startsAfter && `The stop of ${startsAfter.join(', ')} on another host, and then `}
      {startsAfter ? 'the' : 'The'} {from === to ? `agent of ${to}` : `agents of ${from} and ${to}`}, to carry out the
      move and report it.
      {arrives && ' It was on its way here when the drain began, and leaves again once it has arrived.'}
    </p>
  );
}

function RemainingInstances({ heading, rows }: { heading: string; rows: readonly Remaining[] }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <Table
      rows={rows}
      keyOf={keyOfLabel}
      columns={{
        [heading]: instanceLink,
        Why: ({ reason }) => <ReasonLine reason={reason} />,
        'What to do': ({ reason: { code } }) => ADVICE[code] && <p>{ADVICE[code]}</p>,
        '': ({ workload, tenant, instance }) => (
          <>
            <MoveWorkload {...{ workload, tenant, instance }} />
            <ReleaseInstance {...{ workload, tenant, instance }} />
          </>
        ),
      }}
    />
  );
}
