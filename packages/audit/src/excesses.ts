import type { ProviderEntity } from '@berth/contracts';
import type { Fault } from './finding.ts';
import { type Register, treeOf } from './register.ts';
import { capacityOf, limitOf } from './terms.ts';

export function pastCapacity(provider: string, resourceClass: string, register: Register): Fault[] {
  const used = register.used(provider).get(resourceClass) ?? 0;
  const capacity = capacityOf(provider, resourceClass, register);
  if (used <= capacity) return [];
  return [{ rule: 'capacity', message: `${provider} has given out ${used} ${resourceClass} of ${capacity}` }];
}

export function pastInstanceLimit(host: string, register: Register): Fault[] {
  const { length } = register.occupants.of(host);
  const limit = limitOf(host, 'maxInstancesPerHost', register);
  if (length <= limit) return [];
  return [{ rule: 'instance-limit', message: `${host} has ${length} instances, and a limit of ${limit}` }];
}

export function pastIoLimit(host: string, register: Register): Fault[] {
  const arriving = register.occupants
    .of(host)
    .filter(({ state, move }) => move?.host === host || state === 'starting');
  const ioOps = arriving.length + (register.get('condition', host)?.ioOps ?? 0);
  const limit = limitOf(host, 'maxIoOpsPerHost', register);
  if (ioOps <= limit) return [];
  return [{ rule: 'io-limit', message: `${host} has ${ioOps} I/O operations, and a limit of ${limit}` }];
}

/** All that a host or pool holds beyond its capacity and its instance limit. */
export function excessesOf(root: ProviderEntity, register: Register): Fault[] {
  return [
    ...treeOf(root).flatMap(({ provider }) =>
      [...register.used(provider).keys()].flatMap((name) => pastCapacity(provider, name, register)),
    ),
    ...pastInstanceLimit(root.provider, register),
  ];
}
