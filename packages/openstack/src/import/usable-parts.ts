// The parts of a provider or a consumer that a cell can store. Each of the others gets a note.
import { isName, type Resources } from '@berth/api';
import { capability } from '@berth/api/fields';
import { capabilityOf } from '../model/traits.ts';
import type { ImportOutput } from './import-output.ts';
import type { Consumer } from './snapshot.ts';

/** `whose` follows the trait's name in a note. */
export function usableTraits(traits: readonly string[], whose: string, output: ImportOutput): string[] {
  return traits.filter((trait) => {
    const { success } = capability.safeParse(capabilityOf(trait));
    if (!success) output.note(`the trait ${trait}${whose} is left out: it maps to no valid capability`);
    return success;
  });
}

export function tenantOf({ uuid, project }: Consumer, output: ImportOutput): string | undefined {
  if (isName(project)) return project;
  output.note(`consumer ${uuid} loses its project, whose id is not a valid name for a tenant`);
  return undefined;
}

/** What the consumer has of the imported providers, which are given by UUID. */
export function allocatedOn<Provider>(
  consumer: Consumer,
  providers: ReadonlyMap<string, Provider>,
  output: ImportOutput,
): Array<{ readonly provider: Provider; readonly resources: Resources }> {
  const allocated = Object.entries(consumer.allocations).flatMap(([uuid, resources]) => {
    const provider = providers.get(uuid);
    if (provider) return { provider, resources };
    output.note(`consumer ${consumer.uuid} loses its ${formatResources(resources)} on ${uuid}, which is left out`);
    return [];
  });
  if (allocated.length === 0) output.note(`consumer ${consumer.uuid} is left out: none of its providers came over`);
  return allocated;
}

export function formatResources(resources: Resources): string {
  return Object.entries(resources)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
}
