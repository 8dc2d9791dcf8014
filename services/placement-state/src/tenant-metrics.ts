import type { Metrics } from '@berth/base/service';
import type { TenantAccount } from '@berth/state';

/** Each gauge has at most this many series. */
const MAX_SERIES = 2000;

type Measure = (account: TenantAccount, resourceClass: string) => number | undefined;

const GAUGES: Readonly<Record<string, readonly [help: string, measure: Measure]>> = {
  used: ['What placed instances hold.', (account, name) => account.amountOf('placed', name)],
  quota: ['What is guaranteed.', ({ quota }, name) => quota.get(name)],
  limit: ['What may never be exceeded.', ({ limit }, name) => limit.get(name)],
  borrowed: [
    'Use beyond the quota.',
    (account, name) => (account.quota.has(name) ? account.borrowedOf(name) : undefined),
  ],
  waiting: ['What waiting instances ask for.', waitingOf],
};

/** Any caller can invent a tenant or a class, so only those that an operator has set or the fleet has are labels. */
interface Labels {
  readonly tenants: ReadonlySet<TenantAccount>;
  readonly classes: readonly string[];
}

interface Series {
  readonly pairs: ReadonlyArray<readonly [account: TenantAccount, resourceClass: string]>;
  readonly omittedTenants: number;
}

/** `read` gives nothing on a standby. */
export function registerTenantMetrics(metrics: Metrics, read: () => Promise<Labels | undefined>): void {
  // The gauges of one scrape share one choice of series.
  let chosen: Promise<Series | undefined> | undefined;
  const series = (): Promise<Series | undefined> => {
    chosen ??= read()
      .then((labels) => labels && chooseSeries(labels))
      .finally(() => {
        chosen = undefined;
      });
    return chosen;
  };
  for (const [name, [help, measure]] of Object.entries(GAUGES)) {
    metrics.labelledGauge(`tenant_${name}`, help, ['tenant', 'class'], async () =>
      (await series())?.pairs.flatMap(([account, resourceClass]) => {
        const value = measure(account, resourceClass);
        return value === undefined ? [] : [[[account.name as string, resourceClass], value] as const];
      }),
    );
  }
  metrics.gauge(
    'tenants_omitted',
    'Tenants that are set, but past the bound on series.',
    async () => (await series())?.omittedTenants,
  );
}

/** The first tenants by name, so that the choice stays the same from one scrape to the next. */
function chooseSeries({ tenants, classes }: Labels): Series {
  const pairs: Array<Series['pairs'][number]> = [];
  let omittedTenants = tenants.size;
  for (const account of [...tenants].sort(({ name: a = '' }, { name: b = '' }) => (a < b ? -1 : 1))) {
    const inUse = classes.filter((name) => account.amountOf('placed', name) + waitingOf(account, name) > 0);
    const own = new Set([...account.quota.keys(), ...account.limit.keys(), ...inUse]);
    if (pairs.length + own.size > MAX_SERIES) break;
    for (const name of own) pairs.push([account, name]);
    omittedTenants -= 1;
  }
  return { pairs, omittedTenants };
}

function waitingOf(account: TenantAccount, resourceClass: string): number {
  return account.amountOf('waiting', resourceClass) + account.amountOf('restarting', resourceClass);
}
