import {
  describeLoss,
  describeSurvival,
  formatList,
  type Policy,
  type PolicyDocument,
  type SurvivalDocument,
  spareLossOf,
} from '@berth/api';
import type { JSX } from 'preact';
import { ChangeSetting } from '../actions/policy.tsx';
import { usePolling } from '../api/use-polling.ts';
import { Card, PageHeader } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Badge } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { Table } from '../components/table.tsx';

/** The check places every instance again for each loss, which takes seconds in a large cell. */
const POLL_INTERVAL_MS = 60_000;

export function SpareRoomPage(): JSX.Element {
  // The gateway cuts the check short for a read that waits behind it, so the policy is read first, and as seldom.
  const polled = usePolling<PolicyDocument>('v1/policy', { intervalMs: POLL_INTERVAL_MS });
  const policy = polled.data?.policy as Policy | undefined;
  const survival = usePolling<SurvivalDocument>('v1/survival', { intervalMs: POLL_INTERVAL_MS });
  return (
    <>
      <PageHeader title="Spare room" note="Whether the work would restart after a loss" />
      <Card title="Room that is kept" actions={policy && <ChangeSetting setting="spare" policy={policy} />}>
        <Loaded polled={polled}>{() => <p>{describeSpareRoom(policy as Policy)}</p>}</Loaded>
      </Card>
      <Card
        title="Survival"
        note={
          survival.readAt
            ? `checked at ${formatTime(survival.readAt)}, and again every minute`
            : 'In a large cell, the check takes up to 15 seconds.'
        }
      >
        <Loaded polled={survival}>{(document) => <Survival {...document} />}</Loaded>
      </Card>
    </>
  );
}

function describeSpareRoom(policy: Policy): string {
  if (!policy.spare) return 'None. Boots may fill the cell, and a loss may then leave instances without a host.';
  return `Enough to restart what isn't preemptible after the loss of ${describeLoss(spareLossOf(policy))}. A boot that would use it up is refused.`;
}

function Survival({ covers, ownWorkOnly, levels, unchecked }: SurvivalDocument): JSX.Element {
  return (
    <>
      <Table
        rows={levels}
        keyOf={describeLoss}
        empty="There is nothing to check yet."
        columns={{
          'The loss of': describeLoss,
          Outcome: ({ survives }) => <Badge status={survives ? 'survives' : 'strands'} />,
          Survives: (level) => <p>{describeSurvival(level)}</p>,
        }}
      />
      <p class="note">
        {covers === 'all'
          ? 'This covers all that runs now.'
          : "This covers what isn't preemptible. The rest gives way."}
        {ownWorkOnly && " Another scheduler's instances are left out."}
        {unchecked && ` There was no time to check the loss of a ${formatList(unchecked, 'or')}.`}
      </p>
    </>
  );
}
