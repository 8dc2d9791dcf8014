import type { Resources, TenantDocument } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo } from '../browser/location.ts';
import { Card, DefinitionList, PageHeader } from '../components/containers.tsx';
import { byClass, formatAmount, formatResources, formatShare } from '../components/format.ts';
import { tenantLink, UsageBars } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { Table } from '../components/table.tsx';
import { ActionButton } from '../forms/action-button.tsx';
import { NumberField, TextField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { patchFrom } from '../forms/merge-patch.ts';

export function TenantsPage(): JSX.Element {
  const creation = (
    <ActionButton
      label="New tenant"
      variant="primary"
      description="If the name is taken, this changes the settings that you fill in."
      messages={(values) => [{ type: 'tenant.set', tenant: values.text('tenant'), ...settingsIn(values) }]}
      redirectTo={(values) => linkTo('tenants', { name: values.text('tenant') })}
    >
      <TextField label="Name" name="tenant" required />
      <SettingFields />
    </ActionButton>
  );
  return (
    <>
      <PageHeader
        title="Tenants"
        note="A quota is guaranteed, and lent while it is idle. A limit is never passed."
        actions={creation}
      />
      <PagedList<TenantDocument>
        route="v1/tenants"
        filters={{ search: 'part of a name' }}
        empty="There are none yet. Press New tenant to give one a quota or a limit."
        keyOf={({ tenant }) => tenant}
        columns={{
          Tenant: tenantLink,
          Parent: ({ parent }) => tenantLink({ tenant: parent }),
          Share: ({ share }) => formatShare(share),
          Uses: ({ used }) => amountLines(used),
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
      <PageHeader title={name} note="Tenant" actions={polled.data && <Actions {...polled.data} />} />
      <Loaded polled={polled}>
        {(document) => (
          <>
            <Summary {...document} />
            <Amounts {...document} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Summary({ tenant, set, parent, weight, share, instances, waitingInstances }: TenantDocument): JSX.Element {
  return (
    <Card title="Summary">
      <DefinitionList
        entries={[
          ['parent', tenantLink({ tenant: parent })],
          ['weight', set ? weight : 'not set'],
          ['share of the fleet, over its weight', formatShare(share)],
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

function Actions(document: TenantDocument): JSX.Element {
  const { tenant, set } = document;
  function change(values: FormValues): object[] {
    const { parent = null, weight = null, quota, limit } = settingsIn(values);
    return [
      {
        type: 'tenant.set',
        tenant,
        parent,
        weight,
        quota: patchFrom(document.quota, quota),
        limit: patchFrom(document.limit, limit),
      },
    ];
  }
  return (
    <>
      <ActionButton
        label="Change"
        title={`Change ${tenant}`}
        description="What you remove from a field is removed. Lowering a limit evicts nothing."
        messages={change}
      >
        <SettingFields {...document} />
      </ActionButton>
      {set && (
        <ActionButton
          label="Delete"
          title={`Delete ${tenant}`}
          description="Its workloads stay, without a quota or a limit."
          variant="danger"
          messages={() => [{ type: 'tenant.delete', tenant }]}
          redirectTo={() => linkTo('tenants')}
        />
      )}
    </>
  );
}

function SettingFields({ parent, weight, quota, limit }: Partial<TenantDocument>): JSX.Element {
  const textOf = (amounts: Resources = {}): string =>
    Object.entries(amounts)
      .map((entry) => entry.join('='))
      .join(', ');
  return (
    <>
      <TextField label="Quota" name="quota" initial={textOf(quota)} example="VCPU=64, GPU_MILLI=8000" />
      <TextField label="Limit" name="limit" initial={textOf(limit)} example="VCPU=128" />
      <TextField label="Parent" name="parent" initial={parent} example="none" />
      <NumberField label="Weight" name="weight" initial={weight} example="1" step="any" />
    </>
  );
}

function settingsIn(values: FormValues): Partial<TenantDocument> {
  return {
    parent: values.text('parent'),
    weight: values.number('weight'),
    quota: values.amounts('quota', 'a quota'),
    limit: values.amounts('limit', 'a limit'),
  };
}
