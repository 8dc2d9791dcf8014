// Siblings share their parent's limit as they share the fleet: what one borrows of it, another may take back.

import type { Definition } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { instanceTotalsOf } from '../model/consumer-amounts.ts';
import type { Needs } from '../model/needs.ts';
import type { TenantAccount } from '../model/tenant-account.ts';
import { areAdmitted } from './arrangement.ts';
import { byMostImportant, definitionOfInstance, mayEvict, minimalVictims } from './eviction.ts';
import { evictionUnitsOf } from './gangs.ts';
import { mayReclaimFrom } from './quota.ts';
import type { Task } from './tasks.ts';

/** Whether the task is within its quota, and a limit above that quota has no room for it. */
export function mayReclaimSharedLimit({ needs, instances }: Task, fleet: Fleet): boolean {
  return exceededSharedLimits(needs, instances.length, fleet).length > 0;
}

function exceededSharedLimits(
  { rank, totals }: Needs,
  count: number,
  { tenants }: Fleet,
): Array<[TenantAccount, string]> {
  const above =
    rank.guarantor === undefined || rank.isBooking ? [] : (tenants.find(rank.guarantor)?.parent?.lineage ?? []);
  return above.flatMap((account) =>
    [...account.limit].flatMap(([name, max]): Array<[TenantAccount, string]> => {
      const used = sumOf(['placed', 'restarting', 'booked'] as const, (kind) => account.amountOf(kind, name));
      return totals.has(name) && used + (totals.get(name) as number) * count > max ? [[account, name]] : [];
    }),
  );
}

/**
 * The instances that must be evicted for the tasks to be admitted, lowest priority first: none if they are admitted
 * as it is, and undefined if no eviction would do. The candidates are by default all of the fleet's instances.
 */
export function victimsForAdmission(
  tasks: readonly Task[],
  fleet: Fleet,
  candidates?: readonly InstanceEntity[],
): InstanceEntity[] | undefined {
  if (areAdmitted(tasks, fleet)) return [];
  const { needs } = tasks[0] as Task;
  const exceeded = exceededSharedLimits(
    needs,
    sumOf(tasks, ({ instances }) => instances.length),
    fleet,
  );
  if (exceeded.length === 0) return undefined;
  const helps = (definition: Definition): boolean =>
    mayReclaimFrom(needs.rank, definition, fleet) &&
    exceeded.some(
      ([account, name]) =>
        fleet.tenants.competitorFor(definition.tenant).lineage.includes(account) &&
        instanceTotalsOf(definition).has(name),
    );
  const helpful = candidates?.filter((each) => helps(definitionOfInstance(each, fleet))) ?? fleet.instancesWhere(helps);
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    const taken: InstanceEntity[] = [];
    const units = evictionUnitsOf(byMostImportant(helpful, fleet).reverse(), fleet);
    // A moving victim might lose only its move.
    const isEvictable = (each: InstanceEntity): boolean =>
      fleet.isCounted(each) && !each.move && mayEvict(needs, each, fleet);
    for (const unit of units) {
      if (!unit.every(isEvictable)) continue;
      tentative.remove(unit);
      taken.push(...unit);
      if (!areAdmitted(tasks, fleet)) continue;
      tentative.undo();
      return minimalVictims(taken, fleet, () => areAdmitted(tasks, fleet));
    }
    return undefined;
  });
}
