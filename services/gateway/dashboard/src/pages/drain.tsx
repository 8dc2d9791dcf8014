import { type DrainDocument, formatCount, type Page, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { withQuery } from '../browser/location.ts';
import { Card } from '../components/containers.tsx';
import { Bar, instanceLink, Link } from '../components/labels.tsx';
import { ReasonLine } from '../components/results.tsx';
import { Table } from '../components/table.tsx';
import { FinishMoves, type Move, movesOf } from '../forms/finish-moves.tsx';

interface DrainProps {
  /** The draining host, pool or child, and all providers below it. */
  readonly providers: readonly string[];
  readonly root: string;
  readonly drain: DrainDocument | undefined;
}

export function Drain({ providers, root, drain }: DrainProps): JSX.Element {
  const { total = 0, left = 0, moving = 0, stuck = [], held = [] } = drain ?? {};
  // A workload has the status `waiting` while any of its instances waits, even if others are moving.
  const workloads = [...useWorkloads(root, 'moving'), ...useWorkloads(root, 'waiting')];
  const distinct = new Map(workloads.map((each) => [JSON.stringify([each.workload, each.tenant]), each]));
  const moves = [...distinct.values()]
    .flatMap(movesOf)
    .filter(({ from, allocations }) => providers.some((name) => name === from || Object.hasOwn(allocations, name)));
  const progress = `${total - left} of ${formatCount(total, 'instance')} moved off, ${moving} on the way`;
  const note = left === 0 ? 'Drained: nothing is left here.' : progress;
  return (
    <Card title="Drain" note={note} actions={moves.length > 0 && <FinishMoves moves={moves} />}>
      <Bar share={left === 0 ? 1 : Math.max(0, 1 - left / total)} />
      {moves.length > 0 && <Moves moves={moves} />}
      {stuck.length > 0 && (
        <Table
          rows={stuck}
          keyOf={keyOf}
          columns={{ "Can't leave": instanceLink, Why: ({ reason }) => <ReasonLine reason={reason} /> }}
        />
      )}
      {held.length > 0 && (
        <Table
          rows={held}
          keyOf={keyOf}
          columns={{ 'Waits for its turn': instanceLink, Why: ({ reason }) => <ReasonLine reason={reason} /> }}
        />
      )}
    </Card>
  );
}

function useWorkloads(host: string, status: WorkloadDocument['status']): readonly WorkloadDocument[] {
  const route = withQuery('v1/workloads', { host, status, limit: '1000' });
  return usePolling<Page<WorkloadDocument>>(route, 1000).data?.items ?? [];
}

function Moves({ moves }: { moves: readonly Move[] }): JSX.Element {
  return (
    <>
      <Table
        rows={moves}
        keyOf={keyOf}
        columns={{ 'On the way': instanceLink, To: ({ to }) => <Link to="providers" name={to} /> }}
      />
      <p class="note">
        Each move ends when the agent of its new host reports that the instance has started. Without agents, press
        Finish moves.
      </p>
    </>
  );
}

function keyOf({ workload, tenant, instance }: Pick<Move, 'workload' | 'tenant' | 'instance'>): string {
  return JSON.stringify([workload, tenant, instance]);
}
