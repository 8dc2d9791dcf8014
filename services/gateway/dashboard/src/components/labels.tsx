import type { Move, Usage } from '@berth/api';
import type { JSX } from 'preact';
import { isTenantToken } from '../api/token-scope.ts';
import { linkTo, type NamedSection } from '../browser/location.ts';
import { byClass, formatAmount, formatShare, humanize } from './format.ts';

const TONES = new Map(
  Object.entries({
    good: ['placed', 'running', 'enabled', 'ready', 'drained', 'fits', 'done', 'finished', 'survives'],
    busy: ['starting', 'moving', 'booked', 'cleaning', 'maintenance'],
    warn: ['waiting', 'draining', 'evicted', 'setAside', 'overCapacity', 'cancelling', 'skipped'],
    bad: ['refused', 'invalid', 'down', 'fenced', 'evacuated', 'dead-letter', 'failed', 'stuck', 'strands'],
  }).flatMap(([tone, statuses]) => statuses.map((status) => [status, tone])),
);

export function Badge({ status }: { status: string }): JSX.Element {
  return <span class={`badge ${TONES.get(status) ?? ''}`}>{humanize(status)}</span>;
}

/** A workload's link needs its `tenant`, in case another has the same name. */
export function Link({ to, name, tenant }: { to: NamedSection; name: string; tenant?: string }): JSX.Element {
  if (to === 'providers' && isTenantToken.value) return <span class="name">{name}</span>;
  return (
    <a class="name" href={linkTo(to, { name, tenant })}>
      {name}
    </a>
  );
}

export function workloadLink({ workload, tenant }: Pick<Move, 'workload' | 'tenant'>): JSX.Element {
  return <Link to="workloads" name={workload} tenant={tenant} />;
}

export function tenantLink({ tenant }: { tenant?: string }): JSX.Element | undefined {
  return tenant === undefined ? undefined : <Link to="tenants" name={tenant} />;
}

export function instanceLink(label: Pick<Move, 'workload' | 'tenant' | 'instance'>): JSX.Element {
  return (
    <>
      {workloadLink(label)}
      &nbsp;#{label.instance}
    </>
  );
}

/** Tells apart the workloads of one name, and their instances. */
export function keyOfLabel({
  workload,
  tenant,
  instance,
}: Pick<Move, 'workload' | 'tenant'> & { instance?: number }): string {
  return JSON.stringify([workload, tenant, instance]);
}

export function links(to: NamedSection, names: readonly string[] = []): JSX.Element | undefined {
  if (names.length === 0) return undefined;
  return (
    <span class="list">
      {names.map((name) => (
        <Link key={name} to={to} name={name} />
      ))}
    </span>
  );
}

export function firstProviderLinks(names: readonly string[], max: number): JSX.Element {
  return (
    <>
      {links('providers', names.slice(0, max))}
      {names.length > max && <small> and {names.length - max} more</small>}
    </>
  );
}

export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class={share > 1 ? 'bar over' : 'bar'}>
      <span style={{ width: `${100 * Math.min(share, 1)}%` }} />
    </span>
  );
}

function UsageBar({ resourceClass, used, capacity }: Usage & { resourceClass: string }): JSX.Element {
  const share = used === 0 ? 0 : used / capacity;
  return (
    <div class="usage-bar">
      <span class="name">{resourceClass}</span>
      <b>{formatShare(share)}</b>
      <Bar share={share} />
      <small>
        {formatAmount(resourceClass, used)} of {formatAmount(resourceClass, capacity)}
      </small>
    </div>
  );
}

export function UsageBars({ usages }: { usages: Readonly<Record<string, Usage>> }): JSX.Element {
  return (
    <div class="usage-bars">
      {Object.entries(usages)
        .sort(([a], [b]) => byClass(a, b))
        .map(([resourceClass, { used, capacity }]) => (
          <UsageBar key={resourceClass} resourceClass={resourceClass} used={used} capacity={capacity} />
        ))}
    </div>
  );
}
