import type { Result } from '@berth/contracts';
import type { JSX } from 'preact';
import { formatAllocations } from '../format.ts';
import { Notice } from './frames.tsx';
import { Badge, Link } from './labels.tsx';
import { Why } from './reason.tsx';
import { Table } from './table.tsx';

export function subjectOf({ status, workload, provider, aggregate }: Result): JSX.Element | undefined {
  // What was turned down most often doesn't exist, and so has no page.
  if (status === 'refused' || status === 'invalid')
    return <span class="name">{workload ?? provider ?? aggregate}</span>;
  if (workload !== undefined) return <Link to="workloads" name={workload} />;
  if (provider !== undefined) return <Link to="providers" name={provider} />;
  return aggregate === undefined ? undefined : <Link to="aggregates" name={aggregate} />;
}

export function Outcome({ result }: { result: Result }): JSX.Element {
  const { status, dryRun, reason, placements, evicts = [], warnings = [] } = result;
  return (
    <div class="stack">
      <p class="list">
        <Badge word={status} />
        {dryRun ? <span class="note">This was a dry run, so nothing has changed.</span> : subjectOf(result)}
      </p>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="Warning:">
          {warning}
        </Notice>
      ))}
      {placements && (
        <Table
          rows={placements}
          keyOf={({ instance }) => instance}
          columns={{
            Instance: ({ instance }) => `#${instance}`,
            Host: ({ host }) => <Link to="providers" name={host} />,
            Takes: ({ allocations, host }) => formatAllocations(allocations, host),
          }}
        />
      )}
      {evicts.map(({ workload, instance, claim, host }) => (
        <p key={claim}>
          Evicts <Link to="workloads" name={workload} /> #{instance} from <Link to="providers" name={host} />
        </p>
      ))}
      {reason && <Why reason={reason} />}
    </div>
  );
}
