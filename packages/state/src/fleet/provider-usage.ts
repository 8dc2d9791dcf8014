import type { Allocations } from '@berth/api';
import { addToCount } from '../model/counts.ts';
import type { GroupMembership } from '../model/groups.ts';
import { type Occupant, OWN_HOST } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { ProviderRegistry } from './provider-registry.ts';

/** The providers, with the sums of what is allocated on them. */
export class ProviderUsage extends ProviderRegistry {
  protected countOccupant(
    occupant: Occupant,
    memberships: readonly GroupMembership[],
    delta: number,
    host = this.getOrCreate(occupant.host),
  ): void {
    if (!occupant.isHandover) host.occupants += delta;
    if (occupant.state !== 'running') host.starting += delta;
    host.freed = undefined;
    if (occupant.exclusive) host.exclusive += delta;
    for (const membership of memberships)
      this.groupsWithoutRefresh.count(membership, host, delta, occupant.state === 'inbound');
    this.countAllocations(occupant.allocations, delta, host);
    this.markChanged(host);
    if (delta < 0) this.dropIfUnreferenced(host);
  }

  protected countAllocations(allocations: Allocations, delta: number, host?: Provider): void {
    for (const name in allocations) {
      const amounts = allocations[name];
      const provider = host && (name === OWN_HOST || name === host.name) ? host : this.getOrCreate(name);
      for (const resourceClass in amounts)
        addToCount(provider.used, resourceClass, (amounts[resourceClass] as number) * delta);
      provider.freed = undefined;
      provider.tree?.usage?.allocationsChanged(provider);
      if (provider.root !== host) this.markChanged(provider);
      if (delta < 0) this.dropIfUnreferenced(provider);
    }
  }
}
