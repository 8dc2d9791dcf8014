import { type Allocations, type Definition, formatList, LIMITS, type Resources } from '@berth/api';
import { sortedSet } from '@berth/base';
import type { ImportOutput } from '../import/import-output.ts';
import type { Consumer } from '../import/snapshot.ts';
import { allocatedOn, formatResources, tenantOf } from '../import/usable-parts.ts';
import type { ImportedProvider } from './providers.ts';

/** What a consumer has allocated from one provider. */
interface ProviderAllocation {
  readonly provider: ImportedProvider;
  readonly resources: Resources;
}

export function importConsumer(
  consumer: Consumer,
  providers: ReadonlyMap<string, ImportedProvider>,
  output: ImportOutput,
): void {
  const subject = `consumer ${consumer.uuid}`;
  const allocated = allocatedOn(consumer, providers, output).map(({ provider, resources }) => ({
    provider,
    // Any allocation on a bare-metal node takes the whole node.
    resources: provider.onlyClass ? { [provider.onlyClass]: 1 } : resources,
  }));
  if (allocated.length === 0) return;
  const hosts = sortedSet(allocated.flatMap(({ provider }) => provider.host ?? []));
  if (hosts.length === 0) {
    const held = allocated.map(({ provider, resources }) => `${formatResources(resources)} on ${provider.name}`);
    output.note(`${subject} is left out: it is on no host, so its ${held.join(' and ')} is reserved instead`);
    for (const { provider, resources } of allocated) output.reserve(provider.name, resources);
    return;
  }
  // The consumer is still imported, because otherwise its resources would look free.
  if (hosts.length > 1) output.note(`${subject} spans ${formatList(hosts)}, and gets one instance on each`);
  const tenant = tenantOf(consumer, output);
  const placements = hosts.map((host, instance) => {
    const held = allocated.filter(({ provider }) => (provider.host ?? hosts[0]) === host);
    return { instance, host, allocations: allocationsOf(held) };
  });
  const definition = { ...(tenant && { tenant }), ...(hosts.length === 1 && definitionOf(allocated)) };
  output.add({ type: 'workload.adopt', workload: consumer.uuid, ...definition, placements }, subject);
}

function allocationsOf(allocated: readonly ProviderAllocation[]): Allocations {
  return Object.fromEntries(allocated.map(({ provider, resources }) => [provider.name, resources]));
}

/** Derives a request from the allocations. A class that comes from several providers needs a part for each. */
function definitionOf(allocated: readonly ProviderAllocation[]): Pick<Definition, 'resources' | 'parts' | 'isolate'> {
  const amounts = allocated.map(({ resources }) => Object.entries(resources));
  const isSplit = ([resourceClass]: [string, number]): boolean =>
    allocated.filter(({ resources }) => resourceClass in resources).length > 1;
  const resources = Object.fromEntries(amounts.flat().filter((amount) => !isSplit(amount)));
  const parts = amounts
    .map((held) => held.filter(isSplit))
    .filter((split) => split.length > 0)
    .map((split) => ({ resources: Object.fromEntries(split) }));
  if (parts.length > LIMITS.parts) return {};
  return parts.length > 0 ? { resources, parts, isolate: true } : { resources };
}
