import { inTreeOrder, SHARE_MEANING, type TenantDocument } from '@berth/api';
import { compareClasses, flagNameOf } from './amounts.ts';
import { formatAmount } from './sizes.ts';
import { labelledValues, section, type TableRow, table } from './table.ts';

const AMOUNT_HEADINGS = ['CLASS', 'USED', 'QUOTA', 'LIMIT', 'BORROWED', 'WAITING', 'BOOKED'];

/** Lists each tenant under its parent, with a row for each class. */
export function tenantTable(tenants: readonly TenantDocument[]): string[] {
  const rows = inTreeOrder(tenants).flatMap((document): TableRow[] => {
    const { tenant, depth, set, weight, share } = document;
    const [first = [], ...others] = amountRows(document);
    return [
      ['  '.repeat(depth) + tenant, set ? String(weight) : 'not set', formatShare(share), ...first],
      ...others.map((row) => ['', '', '', ...row]),
    ];
  });
  return [...table(['TENANT', 'WEIGHT', 'SHARE*', ...AMOUNT_HEADINGS], rows), `* ${SHARE_MEANING}`];
}

export function tenantLines(document: TenantDocument): string[] {
  const { tenant, set, parent, weight, share, instances, waitingInstances } = document;
  return [
    ...labelledValues({
      Tenant: set ? tenant : `${tenant} (not set)`,
      Parent: parent,
      Weight: set && String(weight),
      Share: `${formatShare(share)}: ${SHARE_MEANING}`,
      Instances: `${instances} placed, ${waitingInstances} waiting`,
    }),
    ...section('Use', table(AMOUNT_HEADINGS, amountRows(document))),
  ];
}

function amountRows({ used, quota, limit, borrowed, waiting, booked }: TenantDocument): TableRow[] {
  const columns = [used, quota, limit, borrowed, waiting, booked].map((amounts) => new Map(Object.entries(amounts)));
  return [...new Set(columns.flatMap((amounts) => [...amounts.keys()]))].sort(compareClasses).map((name) => {
    const [inUse = '0', ...others] = columns.map((amounts) => {
      const amount = amounts.get(name);
      return amount === undefined ? undefined : formatAmount(name, amount);
    });
    return [flagNameOf(name), inUse, ...others];
  });
}

function formatShare(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
