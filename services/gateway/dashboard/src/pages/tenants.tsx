import {
  inTreeOrder,
  MILLI_PER_GPU,
  type Page,
  type Resources,
  SHARE_MEANING,
  type TenantDocument,
  type TenantInTree,
} from '@berth/api';
import type { JSX } from 'preact';
import { NewTenant, TenantActions } from '../actions/tenants.tsx';
import { isTenantToken } from '../api/token-scope.ts';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo, withQuery } from '../browser/location.ts';
import { Card, DefinitionList, PageHeader } from '../components/containers.tsx';
import { byClass, formatAmount, formatResources, formatShare } from '../components/format.ts';
import { links, tenantLink, UsageBars } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { currentSort, Table } from '../components/table.tsx';
import { HistoryButton } from './history.tsx';

const INDENT_EM = 1.25;
const SORTING = { keys: { Tenant: 'name', Share: '-share' }, initial: 'name' };

export function TenantsPage(): JSX.Element {
  return (
    <>
      <PageHeader
        title="Tenants"
        note={`A quota is guaranteed, and lent while it is idle. A limit is never passed. A tenant's share is ${SHARE_MEANING}.`}
        actions={!isTenantToken.value && <NewTenant />}
      />
      <PagedList<TenantInTree>
        route="v1/tenants"
        filters={{ search: 'part of a name', parent: '' }}
        sorting={SORTING}
        arrange={(tenants) => rowsOf(tenants.map(inWholeGpus))}
        empty={
          isTenantToken.value
            ? 'Yours has no settings or workloads yet.'
            : 'There are none yet. Press New tenant to give one a quota or a limit.'
        }
        keyOf={({ tenant }) => tenant}
        columns={{
          Tenant: ({ tenant, depth }) => (
            <div style={{ paddingLeft: `${INDENT_EM * depth}em` }}>
              {depth > 0 && <span aria-hidden="true">└&nbsp;</span>}
              {tenantLink({ tenant })}
            </div>
          ),
          Parent: ({ parent }) => tenantLink({ tenant: parent }),
          Share: ({ share }) => formatShare(share),
          Uses: ({ used }) => amountLines(used),
          Quota: ({ quota }) => amountLines(quota),
          'Of its quota': (document) => <div class="stacked">{quotaBars(document)}</div>,
          Borrows: ({ borrowed }) => amountLines(borrowed),
          Limit: ({ limit }) => amountLines(limit),
          'Waits for': ({ tenant, waiting, waitingInstances }) =>
            waitingInstances > 0 && <a href={linkTo('waiting', { tenant })}>{amountLines(waiting)}</a>,
        }}
      />
    </>
  );
}

/** A tree would hide the order of the shares. */
function rowsOf(tenants: readonly TenantDocument[]): TenantInTree[] {
  return currentSort(SORTING)?.endsWith('name') ? inTreeOrder(tenants) : tenants.map((each) => ({ ...each, depth: 0 }));
}

/** For display only: the forms take the classes as they are. */
function inWholeGpus(document: TenantDocument): TenantDocument {
  const converted = (['used', 'quota', 'limit', 'borrowed', 'waiting', 'booked'] as const).map((field) => {
    const { GPU_MILLI: milli, ...others } = document[field];
    return [field, milli === undefined ? others : { ...others, GPUs: milli / MILLI_PER_GPU }];
  });
  return { ...document, ...Object.fromEntries(converted) };
}

function amountLines(amounts: Resources): JSX.Element[] {
  return Object.entries(amounts)
    .sort(([a], [b]) => byClass(a, b))
    .map(([name, amount]) => <div key={name}>{formatResources({ [name]: amount })}</div>);
}

function quotaBars({ quota, used }: TenantDocument): JSX.Element {
  const usages = Object.entries(quota).flatMap(([name, capacity]) =>
    capacity > 0 ? [[name, { used: used[name] ?? 0, capacity }]] : [],
  );
  return <UsageBars usages={Object.fromEntries(usages)} />;
}

export function TenantPage({ name }: { name: string }): JSX.Element {
  const polled = usePolling<TenantDocument>(apiPathOf('tenants', name));
  return (
    <>
      <PageHeader
        title={name}
        note="Tenant"
        actions={
          <>
            <a class="button" href={linkTo('usage', { tenant: name })}>
              Usage
            </a>
            <HistoryButton tenant={name} />
            {polled.data && !isTenantToken.value && <TenantActions {...polled.data} />}
          </>
        }
      />
      <Loaded polled={polled}>
        {(document) => (
          <>
            <Summary {...document} />
            <Amounts {...inWholeGpus(document)} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Summary({ tenant, set, parent, weight, share, instances, waitingInstances }: TenantDocument): JSX.Element {
  const { data: children } = usePolling<Page<TenantDocument>>(withQuery('v1/tenants', { parent: tenant }));
  return (
    <Card title="Summary">
      <DefinitionList
        entries={[
          ['parent', tenantLink({ tenant: parent })],
          [
            'children',
            links(
              'tenants',
              children?.items.map((child) => child.tenant),
            ),
          ],
          ['more children', children?.next && <a href={linkTo('tenants', { parent: tenant })}>list them all</a>],
          ['weight', set ? weight : 'not set'],
          ['share', `${formatShare(share)}: ${SHARE_MEANING}`],
          [
            'instances',
            <a key="placed" href={linkTo('workloads', { tenant })}>
              {instances} placed
            </a>,
          ],
          [
            'queue',
            <a key="waiting" href={linkTo('waiting', { tenant })}>
              {waitingInstances} waiting
            </a>,
          ],
        ]}
      />
    </Card>
  );
}

function Amounts(document: TenantDocument): JSX.Element {
  const { used, quota, limit, borrowed, waiting, booked } = document;
  const column = (amounts: Resources) => (name: string) =>
    amounts[name] !== undefined && formatAmount(name, amounts[name]);
  return (
    <Card title="Use">
      {quotaBars(document)}
      <Table
        rows={Object.keys({ ...used, ...quota, ...limit, ...waiting, ...booked }).sort(byClass)}
        keyOf={String}
        empty="It uses nothing, and has no quota or limit."
        columns={{
          Class: String,
          Used: (name) => formatAmount(name, used[name] ?? 0),
          Quota: column(quota),
          Limit: column(limit),
          Borrowed: column(borrowed),
          Waiting: column(waiting),
          Booked: column(booked),
        }}
      />
    </Card>
  );
}
