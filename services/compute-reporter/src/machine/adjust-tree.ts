import { type Stock, suggestion } from '@berth/contracts';
import { childName, type Provider, providersIn } from './provider-tree.ts';
import type { Adjustments, Override, Settings } from './settings.ts';

interface Target {
  /** Where its adjustments are in the settings. */
  readonly path: string;
  readonly provider: Provider;
  readonly adjustments: Adjustments;
}

/** Applies the settings as far as the hardware allows, and says where it doesn't. */
export function adjustTree(host: Provider, settings: Settings): string[] {
  const misfits: string[] = [];
  const byName = new Map(providersIn(host).map((provider) => [provider.provider, provider]));
  const targets: Target[] = [{ path: '', provider: host, adjustments: settings }];
  for (const [child, adjustments] of Object.entries(settings.children)) {
    const provider = byName.get(childName(host.provider, child));
    if (provider) targets.push({ path: `children.${child}.`, provider, adjustments });
    else
      misfits.push(`children.${child}: this machine has no such child${suggestion(child, childrenOf(host))}`);
  }
  // Reservations are shared out by the totals, so every total is settled first.
  for (const { provider, adjustments } of targets) {
    provider.capabilities.push(...(adjustments.capabilities ?? []));
    for (const [resourceClass, override] of Object.entries(adjustments.overrides)) {
      if (override.total !== undefined && stocksOf(provider, resourceClass).length === 0) {
        provider.inventory[resourceClass] = { total: 0 };
      }
      applyOverride(stocksOf(provider, resourceClass), override);
    }
  }
  // A child's own reservation goes first, so that the host's is shared out over what is left.
  return [...misfits, ...targets.flatMap(unknownClasses), ...targets.toReversed().flatMap(applyReservations)];
}

function childrenOf(host: Provider): string[] {
  const prefix = childName(host.provider, '');
  return host.children.flatMap(providersIn).map(({ provider }) => provider.slice(prefix.length));
}

function stocksOf(root: Provider, resourceClass: string): Stock[] {
  return providersIn(root).flatMap(({ inventory }) => inventory[resourceClass] ?? []);
}

function applyOverride(stocks: readonly Stock[], { total, ...terms }: Override): void {
  for (const stock of stocks) Object.assign(stock, terms);
  if (total === undefined) return;
  for (const [stock, share] of shareOut(total, stocks, (stock) => stock.total || 1)) stock.total = share;
}

function unknownClasses({ path, provider, adjustments }: Target): string[] {
  const known = providersIn(provider).flatMap(({ inventory }) => Object.keys(inventory));
  return Object.keys(adjustments.overrides)
    .filter((resourceClass) => !known.includes(resourceClass))
    .map(
      (unknown) =>
        `${path}overrides.${unknown}: needs a total, as none was found${suggestion(unknown, known)}`,
    );
}

function applyReservations({ path, provider, adjustments }: Target): string[] {
  const unreserved = ({ total, reserved = 0 }: Stock): number => total - reserved;
  return Object.entries(adjustments.reserved).flatMap(([resourceClass, wanted]) => {
    const stocks = stocksOf(provider, resourceClass);
    const most = stocks.reduce((sum, stock) => sum + unreserved(stock), 0);
    for (const [stock, share] of shareOut(Math.min(wanted, most), stocks, unreserved)) {
      if (share > 0) stock.reserved = (stock.reserved ?? 0) + share;
    }
    return wanted > most
      ? [`${path}reserved.${resourceClass}: ${wanted} is more than the ${most} there is`]
      : [];
  });
}

/** Whole shares in proportion to the weights, which add up to the amount exactly. */
function shareOut(
  amount: number,
  stocks: readonly Stock[],
  weigh: (stock: Stock) => number,
): [Stock, number][] {
  let left = amount;
  let weightLeft = stocks.reduce((sum, stock) => sum + weigh(stock), 0);
  return stocks.map((stock) => {
    const share = left === 0 ? 0 : Math.round(left * (weigh(stock) / weightLeft));
    left -= share;
    weightLeft -= weigh(stock);
    return [stock, share];
  });
}
