import type { Definition } from '@berth/contracts';
import type { Fleet, Host } from '@berth/fleet';

/** The host's mean used share with the boot on it; infinite if it can't take it. Only for this benchmark's work. */
export function shareAfter(
  { root, maxInstances }: Host,
  { resources = {}, capabilities }: Definition,
): number {
  const isBarred =
    root.occupants >= (maxInstances ?? Number.POSITIVE_INFINITY) ||
    capabilities?.require?.some((name) => !root.capabilities.has(name));
  if (isBarred) return Number.POSITIVE_INFINITY;
  let [sum, classes] = [0, 0];
  for (const name in resources) {
    const share =
      ((root.used.get(name) ?? 0) + (resources[name] ?? 0)) / (root.supplies.get(name)?.capacity ?? 0);
    if (share > 1) return Number.POSITIVE_INFINITY;
    sum += share;
    classes += 1;
  }
  return sum / classes;
}

export function leastShare(fleet: Fleet, definition: Definition): number {
  let least = Number.POSITIVE_INFINITY;
  for (const host of fleet.hosts.values()) least = Math.min(least, shareAfter(host, definition));
  return least;
}
