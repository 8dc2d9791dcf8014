import { type Balance, formatCount, type Move, type Reason, type Result } from '@berth/api';
import type { JSX } from 'preact';
import { DefinitionList, Notice } from './containers.tsx';
import { formatAllocations, formatNumber, formatResources, formatTime, humanize, withLocalTimes } from './format.ts';
import { Badge, instanceLink, keyOfLabel, Link, tenantLink, workloadLink } from './labels.tsx';
import { type Columns, Table } from './table.tsx';

export function subjectOf({ status, dryRun, workload, provider, aggregate, tenant }: Result): JSX.Element | undefined {
  // The subject of a dry run, or of a refused or invalid message, usually does not exist, so it gets no link.
  if (dryRun || status === 'refused' || status === 'invalid')
    return <span class="name">{workload ?? provider ?? aggregate ?? tenant}</span>;
  if (workload !== undefined) return workloadLink({ workload, tenant });
  if (provider !== undefined) return <Link to="providers" name={provider} />;
  return aggregate === undefined ? tenantLink({ tenant }) : <Link to="aggregates" name={aggregate} />;
}

export function ResultDetails({ result, isInBatch }: { result: Result; isInBatch?: boolean }): JSX.Element {
  const {
    status,
    dryRun,
    reason,
    placements,
    moves,
    boots,
    before,
    after,
    evicts = [],
    evictsOthers,
    warnings = [],
  } = result;
  return (
    <div class="stack">
      <p class="list">
        {/* With a warning, `applied` may mean that there was nothing to do. */}
        {(status !== 'applied' || warnings.length === 0) && <Badge status={status} />}
        {subjectOf(result)}
        {dryRun && !isInBatch && <span class="note">This was a dry run, so nothing has changed.</span>}
      </p>
      {result.endsAt && <p>It runs {periodOf(result)}.</p>}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="Warning:">
          {withLocalTimes(warning)}
        </Notice>
      ))}
      {placements && (
        <Table
          rows={placements}
          keyOf={({ instance }) => instance}
          columns={{
            Instance: ({ instance }) => `#${instance}`,
            Host: ({ host, startsAfter }) => (
              <>
                <Link to="providers" name={host} /> <StartsAfter claims={startsAfter} />
              </>
            ),
            Takes: ({ allocations, host }) => formatAllocations(allocations, host),
          }}
        />
      )}
      {before && after && <BalanceChange before={before} after={after} />}
      {before && !moves?.length && <p>No move would gain anything.</p>}
      {moves && moves.length > 0 && <Table rows={moves} keyOf={keyOfLabel} columns={MOVE_COLUMNS} />}
      {boots?.map((boot) => (
        <div key={boot.id} class="inset">
          <ResultDetails result={boot} isInBatch />
        </div>
      ))}
      {evicts.map((victim) => (
        <p key={victim.claim}>
          Evicts {instanceLink(victim)} from <Link to="providers" name={victim.host} />
        </p>
      ))}
      {evictsOthers && <p>Evicts {formatCount(evictsOthers, 'instance')} of other tenants</p>}
      {reason && <ReasonDetails reason={reason} />}
    </div>
  );
}

export const MOVE_COLUMNS: Columns<Pick<Move, 'workload' | 'tenant' | 'instance' | 'from' | 'to'>> = {
  Instance: instanceLink,
  From: ({ from }) => <Link to="providers" name={from} />,
  To: ({ to }) => <Link to="providers" name={to} />,
};

export function BalanceChange({ before, after }: { before: Balance; after: Balance }): JSX.Element {
  const change = (measure: keyof Balance): string | false =>
    before[measure] !== undefined && `${formatNumber(before[measure])} → ${formatNumber(after[measure] ?? 0)}`;
  return (
    <DefinitionList
      entries={[
        ['hosts in use', change('hostsInUse')],
        ['unevenness', change('unevenness')],
        ['hot hosts', change('hotHosts')],
      ]}
    />
  );
}

export function periodOf({ startAt, endsAt }: Result): string | undefined {
  return endsAt && `${startAt ? `from ${formatTime(startAt)} ` : ''}until ${formatTime(endsAt)}`;
}

export function StartsAfter({ claims }: { claims: readonly string[] | undefined }): JSX.Element | null {
  return claims ? <span class="note">starts once {claims.join(', ')} stopped on another host</span> : null;
}

/** A reason's message has one clause for each rule that removed hosts. */
export function clausesOf({ message }: Reason): string[] {
  return withLocalTimes(message).split('; ');
}

export function ReasonLine({ reason }: { reason: Reason }): JSX.Element {
  return (
    <div class="reason">
      {reason.code !== 'invalid' && <code>{reason.code}</code>}
      <div>
        {clausesOf(reason).map((clause) => (
          <p key={clause}>{clause}</p>
        ))}
      </div>
    </div>
  );
}

export function ReasonDetails({ reason }: { reason: Reason }): JSX.Element {
  const { funnel = [], nearest = [] } = reason;
  return (
    <div class="stack">
      <ReasonLine reason={reason} />
      <Funnel stages={funnel} />
      {nearest.length > 0 && (
        <div>
          <h3>Nearest</h3>
          {nearest.map(({ host, short, part, pool }) => (
            <p key={host}>
              <Link to="providers" name={host} /> lacks {formatResources(short)}
              {part && ` for ${part}`}
              {pool && ` in ${pool}`}
            </p>
          ))}
        </div>
      )}
    </div>
  );
}

function Funnel({ stages }: { stages: NonNullable<Reason['funnel']> }): JSX.Element | null {
  const [first] = stages;
  if (!first) return null;
  const all = first.left + first.removed;
  const width = (hosts: number): { width: string } => ({ width: `${(100 * hosts) / all}%` });
  return (
    <ol class="funnel" aria-label="The hosts that each rule leaves">
      {[{ rule: 'all hosts', removed: 0, left: all }, ...stages].map(({ rule, removed, left }) => (
        <li key={rule}>
          <span class="rule">{humanize(rule)}</span>
          <span class="track">
            {left > 0 && <span class="left" style={width(left)} />}
            {removed > 0 && <span class="removed" style={width(removed)} />}
          </span>
          <small>{removed > 0 && `−${formatNumber(removed)} `}</small>
          <b>{formatNumber(left)} left</b>
        </li>
      ))}
    </ol>
  );
}
