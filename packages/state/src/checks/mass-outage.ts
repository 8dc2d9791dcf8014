import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { ConditionEntity } from '../formats/entities.ts';
import { domainOf } from '../model/groups.ts';

const MASS_OUTAGE_SHARE = 0.3;

interface HostCount {
  hosts: number;
  down: number;
}

/** A host that is fenced or evacuated holds nothing, and says nothing about the network. */
export function isOutOfService({ status, evacuated }: ConditionEntity): boolean {
  return status === 'fenced' || evacuated === true;
}

/**
 * Whether so many hosts are down that the network is the likelier cause. That isn't so if they are one whole zone, and
 * the rest of the cell is well. `cell` counts the hosts that are not out of service.
 */
export function isMassOutage(cell: HostCount, fleet: Fleet): boolean {
  if (cell.down <= Math.max(1, cell.hosts * MASS_OUTAGE_SHARE)) return false;
  const zones = countByZone(fleet);
  const lost = zones.filter(({ hosts, down }) => down === hosts);
  if (lost.length === zones.length) return true;
  return !lost.some(({ hosts }) => {
    const downElsewhere = cell.down - hosts;
    return downElsewhere <= Math.max(lost.length === 1 ? 1 : 0, (cell.hosts - hosts) * MASS_OUTAGE_SHARE);
  });
}

/** The hosts that are not out of service, if evacuation is on and so many of them are down that it is paused. */
export function evacuationPauseOf(fleet: Fleet): HostCount | undefined {
  if (typeof fleet.policy.evacuateAfterSeconds !== 'number') return undefined;
  const inService = [...fleet.hosts.values()].filter(({ root }) => !isOutOfService(root.condition));
  const cell = { hosts: inService.length, down: inService.filter(({ root }) => root.condition.down).length };
  return isMassOutage(cell, fleet) ? cell : undefined;
}

/** A zone is a domain at the widest of the policy's levels. */
function countByZone({ hosts, policy }: Fleet): HostCount[] {
  const level = policy.topologyLevels.at(-1);
  if (level === undefined) return [];
  const zones = new Map<string, HostCount>();
  for (const host of hosts.values()) {
    const name = domainOf(host, level);
    if (name === undefined || isOutOfService(host.root.condition)) continue;
    const zone = getOrInsert(zones, name, () => ({ hosts: 0, down: 0 }));
    zone.hosts += 1;
    if (host.root.condition.down) zone.down += 1;
  }
  return [...zones.values()];
}
