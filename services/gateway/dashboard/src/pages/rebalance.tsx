import { describeProgress, type RebalanceDocument, type RebalanceGoal } from '@berth/api';
import type { JSX } from 'preact';
import { FinishMoves } from '../actions/workloads.tsx';
import { isTenantToken } from '../api/token-scope.ts';
import { usePolling } from '../api/use-polling.ts';
import { Card, EmptyState, Notice, PageHeader } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Badge, Bar, keyOfLabel } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { BalanceChange, MOVE_COLUMNS, ReasonLine } from '../components/results.tsx';
import { Table } from '../components/table.tsx';
import { ActionButton } from '../forms/action-dialog.tsx';
import { ChoiceField, NumberField, TextField } from '../forms/fields.tsx';

const GOALS: Readonly<Record<RebalanceGoal | '', string>> = {
  '': "that of the policy's strategy",
  pack: 'pack: empty whole hosts',
  spread: 'spread: even out the use',
  load: 'load: relieve hot hosts',
};

export function RebalancePage(): JSX.Element {
  const polled = usePolling<{ items: RebalanceDocument[] }>('v1/rebalances');
  return (
    <>
      <PageHeader
        title="Rebalance"
        note="Moves that mend groups, and empty, even out or relieve hosts"
        actions={<StartRebalance />}
      />
      <Loaded polled={polled}>
        {({ items }) =>
          items.length > 0 ? (
            items.map((each) => <Rebalance key={JSON.stringify([each.id, each.tenant])} {...each} />)
          ) : (
            <EmptyState title="None is under way, or has ended in the last hour">
              Press Rebalance, and then Try to see its moves first.
            </EmptyState>
          )
        }
      </Loaded>
    </>
  );
}

function StartRebalance(): JSX.Element {
  return (
    <ActionButton
      label="Rebalance"
      variant="primary"
      description="Try shows the moves, and makes none. A rebalance replaces the rest of one that is under way."
      canTry
      messages={(values) => [
        {
          type: 'rebalance',
          goal: values.text('goal'),
          maxMoves: values.number('maxMoves'),
          tenant: values.text('tenant'),
        },
      ]}
    >
      <ChoiceField label="Goal" name="goal" choices={GOALS} size="wide" />
      <NumberField label="Most moves" name="maxMoves" example="20" min={1} />
      {!isTenantToken.value && <TextField label="Only this tenant's instances" name="tenant" example="everyone's" />}
    </ActionButton>
  );
}

function Rebalance(document: RebalanceDocument): JSX.Element {
  const { id, tenant, goal, automatic, status, startedAt, endedAt, progress, stuck, moves } = document;
  const actions = (
    <>
      <FinishMoves moves={moves.filter(({ state }) => state === 'moving')} />
      {status === 'running' && (
        <ActionButton
          label="Stop the rebalance"
          description="No further move starts. Those under way finish."
          messages={() => [{ type: 'rebalance.cancel', rebalance: id, tenant }]}
        />
      )}
    </>
  );
  const title = `${automatic ? 'Automatic rebalance' : 'Rebalance'}${tenant ? ` of ${tenant}` : ''} for ${goal}, from ${formatTime(startedAt)}`;
  return (
    <Card
      title={title}
      note={
        <>
          <Badge status={status} /> {describeProgress(progress)}
        </>
      }
      actions={actions}
    >
      <Bar share={1 - (progress.pending + progress.moving) / progress.total} />
      {stuck && (
        <Notice tone="warn" title="Stuck:">
          members that wait for a host use up the move budgets. Make room for them, or stop the rebalance.
        </Notice>
      )}
      <BalanceChange {...document} />
      <details open={!endedAt}>
        <summary>The moves</summary>
        <Table
          rows={moves}
          keyOf={keyOfLabel}
          columns={{
            ...MOVE_COLUMNS,
            State: ({ state }) => <Badge status={state} />,
            Why: ({ reason }) => reason && <ReasonLine reason={reason} />,
          }}
        />
      </details>
    </Card>
  );
}
