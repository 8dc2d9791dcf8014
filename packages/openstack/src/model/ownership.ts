// Which settings of a provider come from OpenStack, so that an operator's files can leave them alone.
import type { Fleet, Provider } from '@berth/state';
import { DISABLED_TRAIT, OPENSTACK, storedTraitsOf } from './traits.ts';
import { isUuid } from './uuids.ts';

export function ownsMembership(aggregate: string, provider: string, { externalNames }: Fleet): boolean {
  return externalNames.identities.has(provider) && isUuid(aggregate);
}

export function ownsCapabilities(source: string | null, provider: string, { externalNames }: Fleet): boolean {
  return externalNames.identities.has(provider) && source === OPENSTACK;
}

export function ownsStatus(provider: Provider | undefined, fleet: Fleet): boolean {
  return (
    !!provider && ownsCapabilities(OPENSTACK, provider.name, fleet) && storedTraitsOf(provider).has(DISABLED_TRAIT)
  );
}
