import type { Result } from '@berth/api';
import type { JSX } from 'preact';
import { Notice } from './containers.tsx';
import { formatAllocations } from './format.ts';
import { Badge, Link } from './labels.tsx';
import { ReasonDetails } from './reason.tsx';
import { Table } from './table.tsx';

export function subjectOf({ status, workload, provider, aggregate }: Result): JSX.Element | undefined {
  // The subject of a refused or invalid message usually does not exist, so it gets no link.
  if (status === 'refused' || status === 'invalid')
    return <span class="name">{workload ?? provider ?? aggregate}</span>;
  if (workload !== undefined) return <Link to="workloads" name={workload} />;
  if (provider !== undefined) return <Link to="providers" name={provider} />;
  return aggregate === undefined ? undefined : <Link to="aggregates" name={aggregate} />;
}

export function ResultDetails({ result }: { result: Result }): JSX.Element {
  const { status, dryRun, reason, placements, evicts = [], warnings = [] } = result;
  return (
    <div class="stack">
      <p class="list">
        <Badge status={status} />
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
      {reason && <ReasonDetails reason={reason} />}
    </div>
  );
}
