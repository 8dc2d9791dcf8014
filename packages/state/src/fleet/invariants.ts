// A failed assertion is a bug in Berth. placement-state then commits nothing, and loads the ledger again.
import assert from 'node:assert';
import type { Resources } from '@berth/api';
import type { InstanceTable } from '../columns/instance-table.ts';
import type { WaitEntity } from '../formats/entities.ts';
import { addToCount } from '../model/counts.ts';
import { OWN_HOST, occupantsOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';

/** Usage is recounted at every change on a provider with this few instances, and once in so many changes otherwise. */
const ALWAYS_RECOUNT_INSTANCES = 4;
/** Recounting a larger pool would block the event loop for too long. */
const MAX_RECOUNT_INSTANCES = 10_000;

/**
 * Asserts that a provider's usage is the sum of its instances' allocations and its waits' shares. A recount is due
 * after about as many changes as there are instances, so the cost of a change stays constant. No tentative change may
 * be in effect.
 */
export function assertUsageIsSumOfAllocations(
  provider: Provider,
  table: InstanceTable,
  waits: Iterable<WaitEntity>,
): void {
  const { name, instances, used } = provider;
  provider.changesSinceRecount += 1;
  if (
    provider.changesSinceRecount + ALWAYS_RECOUNT_INSTANCES <= instances.size ||
    instances.size > MAX_RECOUNT_INSTANCES
  )
    return;
  provider.changesSinceRecount = 0;
  const sums = new Map<string, number>();
  let occupants = 0;
  const add = (amounts: Resources | undefined): void => {
    for (const resourceClass in amounts) addToCount(sums, resourceClass, amounts[resourceClass] as number);
  };
  for (const row of table.byProvider.rowsOn(provider)) {
    const isPlain = table.isPlain(row);
    const key = isPlain && table.hostAt(row) === provider ? OWN_HOST : name;
    for (const { host, allocations, isHandover } of occupantsOf(isPlain ? table.detailsAt(row) : table.entityAt(row))) {
      if (host === key && !isHandover) occupants += 1;
      add(allocations[key]);
    }
  }
  for (const { shares } of waits) add(shares?.allocations[name]);
  let isEqual = occupants === provider.occupants && sums.size === used.size;
  for (const [resourceClass, sum] of sums) isEqual &&= used.get(resourceClass) === sum;
  if (!isEqual) assert.fail(`the usage of ${name} is not the sum of its allocations`);
}
