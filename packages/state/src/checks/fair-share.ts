// The order in which waits are served.

import type { Definition, Policy } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { ShareEntity } from '../formats/entities.ts';
import { byPrecedence, byQueueOrder, type QueueRank } from '../model/queue-rank.ts';
import { type Amounts, addAmounts, type TenantAccount } from '../model/tenant-account.ts';

/** A large fleet's capacity is summed again at most once in a millisecond for each of its hosts. */
const MIN_HOSTS_TO_DELAY = 1000;

const CAPACITIES = new WeakMap<Fleet, { readonly version: number; readonly time: number; readonly sums: Amounts }>();

/** A wait's place in the queue. Unlike its rank, this changes as its tenant's use does. */
export interface QueuePosition {
  readonly rank: QueueRank;
  /** From the plugins' queue orders. */
  readonly keys: readonly number[];
  /** Of its tenant's topmost ancestor, and so on down to its tenant. */
  readonly shares: readonly number[];
}

/** Bookings that are due, then work within its quota; then by priority, plugins, fair share and arrival. */
export function byQueuePosition(a: QueuePosition, b: QueuePosition): number {
  return (
    byPrecedence(a.rank, b.rank) ||
    byFirstDifference(a.keys, b.keys) ||
    byFirstDifference(a.shares, b.shares) ||
    byQueueOrder(a.rank, b.rank)
  );
}

function byFirstDifference(a: readonly number[], b: readonly number[]): number {
  for (let index = 0; index < a.length || index < b.length; index++) {
    const difference = (a[index] ?? a.at(-1) ?? 0) - (b[index] ?? b.at(-1) ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

export function orderKeysOf(definition: Definition, fleet: Fleet): number[] {
  return fleet.sharingRules.queueOrders.map((order) => order.key(definition, fleet));
}

export function sharesOf(competitor: TenantAccount, fleet: Fleet): number[] {
  return fleet.tenants.set.size === 0
    ? []
    : competitor.lineage.reverse().map((account) => weightedShareOf(account, fleet));
}

/** Its largest share of any class of the fleet, over its weight. Present and recent use count half each. */
export function weightedShareOf(account: TenantAccount, fleet: Fleet): number {
  const recent = recentUseAt(account.recentUse, fleet.time, fleet.policy);
  let dominant = 0;
  for (const [name, capacity] of capacityOf(fleet)) {
    const placed = account.amountOf('placed', name);
    const use = fleet.policy.shareHalfLifeSeconds > 0 ? (placed + (recent.get(name) ?? 0)) / 2 : placed;
    if (capacity > 0) dominant = Math.max(dominant, use / capacity);
  }
  return dominant / (account.settings?.weight ?? 1);
}

export function recentUseAt(use: ShareEntity | undefined, time: number, { shareHalfLifeSeconds }: Policy): Amounts {
  if (!use) return new Map();
  const kept = time > use.at ? 2 ** ((use.at - time) / (shareHalfLifeSeconds * 1000)) : 1;
  const average = addAmounts(new Map(), new Map(Object.entries(use.average)), kept);
  return addAmounts(average, new Map(Object.entries(use.level)), 1 - kept);
}

/** The fleet's capacity by class, whatever the status of its providers. */
export function capacityOf(fleet: Fleet, mayBeStale = true): Amounts {
  const known = CAPACITIES.get(fleet);
  const { treeVersion: version, time, hosts } = fleet;
  const isRecent = mayBeStale && hosts.size >= MIN_HOSTS_TO_DELAY && Math.abs(time - (known?.time ?? 0)) < hosts.size;
  if (known && (known.version === version || isRecent)) return known.sums;
  const sums = new Map<string, number>();
  for (const { supplies } of fleet.providers())
    for (const [name, { capacity }] of supplies) sums.set(name, (sums.get(name) ?? 0) + capacity);
  CAPACITIES.set(fleet, { version, time, sums });
  return sums;
}
