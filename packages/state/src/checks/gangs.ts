// The instances of a gang run all or none.

import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity, WaitEntity } from '../formats/entities.ts';
import type { Consumer } from '../model/occupants.ts';

/** The instance or, if it is in a gang, all of the gang's that no tentative change has removed. */
export function evictedWith(instance: InstanceEntity, fleet: Fleet): InstanceEntity[] {
  if (!fleet.definitionOf(instance.workload)?.gang) return [instance];
  const members = [...(fleet.workload(instance.workload)?.instances.values() ?? [])];
  return members.filter((member) => member === instance || fleet.isCounted(member));
}

/** Groups the instances into what is evicted as one, in their order. A gang gets all its members. */
export function evictionUnitsOf(instances: Iterable<InstanceEntity>, fleet: Fleet): InstanceEntity[][] {
  const units: InstanceEntity[][] = [];
  const seen = new Set<InstanceEntity>();
  for (const instance of instances) {
    if (seen.has(instance)) continue;
    const unit = evictedWith(instance, fleet);
    for (const member of unit) seen.add(member);
    units.push(unit);
  }
  return units;
}

/** The other waits of a gang. It has several if its members keep pool shares, or it grew while it waited. */
export function gangWaitsWith(consumer: Consumer, fleet: Fleet): WaitEntity[] {
  if (consumer.type === 'instance' || !fleet.definitionOf(consumer.workload)?.gang) return [];
  return [...(fleet.workload(consumer.workload)?.waits.values() ?? [])].filter((wait) => wait !== consumer);
}
