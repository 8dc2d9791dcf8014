import { type Allocations, type Definition, formatList, isName, LIMITS, type Resources } from '@berth/api';
import type { ImportOutput } from './import-output.ts';
import type { ImportedProvider } from './providers.ts';
import type { Consumer } from './snapshot.ts';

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
  const allocated = providerAllocationsOf(consumer, providers, output);
  const hosts = [...new Set(allocated.flatMap(({ provider }) => provider.host ?? []))].sort();
  if (hosts.length === 0) {
    output.note(`${subject} is left out: ${noHostReason(consumer, allocated)}`);
    for (const { provider, resources } of allocated) output.reserve(provider.name, resources);
    return;
  }
  // The consumer is still imported, because otherwise its resources would look free.
  if (hosts.length > 1) output.note(`${subject} spans ${formatList(hosts)}, and gets one instance on each`);
  const tenant = isName(consumer.project_id) ? consumer.project_id : undefined;
  if (tenant === undefined) output.note(`${subject} gets no tenant: its project's id is not a valid name`);
  const placements = hosts.map((host, instance) => {
    const held = allocated.filter(({ provider }) => (provider.host ?? hosts[0]) === host);
    return { instance, host, allocations: allocationsOf(held) };
  });
  const definition = { ...(tenant && { tenant }), ...(hosts.length === 1 && definitionOf(allocated)) };
  output.add({ type: 'workload.adopt', workload: consumer.uuid, ...definition, placements }, subject);
}

function providerAllocationsOf(
  consumer: Consumer,
  providers: ReadonlyMap<string, ImportedProvider>,
  output: ImportOutput,
): ProviderAllocation[] {
  return Object.entries(consumer.allocations)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([uuid, { resources }]) => {
      const provider = providers.get(uuid);
      // Any allocation on a bare-metal node takes the whole node.
      if (provider) return { provider, resources: provider.onlyClass ? { [provider.onlyClass]: 1 } : resources };
      output.note(`consumer ${consumer.uuid} loses its ${formatResources(resources)} on ${uuid}, which is left out`);
      return [];
    });
}

function noHostReason({ allocations }: Consumer, allocated: readonly ProviderAllocation[]): string {
  if (Object.keys(allocations).length === 0) return 'it was deleted during the read';
  if (allocated.length === 0) return 'none of its providers came over';
  const held = allocated.map(({ provider, resources }) => `${formatResources(resources)} on ${provider.name}`);
  return `it is on no host, so its ${held.join(' and ')} is reserved instead`;
}

function formatResources(resources: Resources): string {
  return Object.entries(resources)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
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
