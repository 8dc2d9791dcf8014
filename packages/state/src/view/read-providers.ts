import type { ProviderDocument } from '@berth/api';
import type { View, ViewRead } from '@berth/transport';
import { providerDocument } from '../documents/provider.ts';
import { Fleet } from '../fleet/fleet.ts';
import { providerNamesIn } from '../fleet/provider-registry.ts';
import type { FleetEntity } from '../formats/entities.ts';
import { type RowLookup, readTogether } from './read-together.ts';
import { entitiesIn, linesOf, POLICY_ROW, type ProviderUsage, usageIn } from './rows.ts';

/** All that the documents of some provider trees depend on. */
interface TreeRows {
  readonly entities: readonly FleetEntity[];
  readonly usages: ReadonlyMap<string, ProviderUsage>;
}

/**
 * Gives the document of the host or pool that has each name in its tree, or undefined. It loads just those trees into a
 * fleet of their own, so the policy and the aggregates apply by the same code as in every other service.
 */
export async function readProviders(
  view: View,
  names: readonly string[],
): Promise<ViewRead<Array<ProviderDocument | undefined>>> {
  const { head, rows } = await readTogether(view, (rowAt) => treeRowsOf(names, rowAt));
  const fleet = new Fleet();
  for (const entity of rows.entities) fleet.apply(entity, true);
  for (const [name, usage] of rows.usages) countUsage(name, usage, fleet);
  const documents = names.map((name) => {
    const tree = fleet.provider(name)?.tree;
    return tree && providerDocument(tree, fleet, (provider) => rows.usages.get(provider.name) ?? {});
  });
  return { head, rows: documents };
}

function treeRowsOf(names: readonly string[], rowAt: RowLookup): TreeRows {
  const entities = entitiesIn<FleetEntity>(rowAt('policy', POLICY_ROW));
  const usages = new Map<string, ProviderUsage>();
  const aggregates = new Set<string>();
  const providers = new Set(names);
  for (const provider of providers) {
    const row = rowAt('usage', provider);
    const usage = row === undefined ? undefined : usageIn(row);
    if (usage) usages.set(provider, usage);
    if (usage?.root !== undefined) providers.add(usage.root);
    for (const table of ['providers', 'loads'] as const) {
      for (const entity of entitiesIn<FleetEntity>(rowAt(table, provider))) {
        entities.push(entity);
        if (entity.type === 'provider') for (const child of providerNamesIn(entity)) providers.add(child);
      }
    }
    for (const aggregate of linesOf(rowAt('memberships', provider))) {
      entities.push({ type: 'membership', aggregate, provider });
      aggregates.add(aggregate);
    }
  }
  for (const aggregate of aggregates) entities.push(...entitiesIn<FleetEntity>(rowAt('aggregates', aggregate)));
  return { entities, usages };
}

function countUsage(host: string, { occupants, starting, used }: ProviderUsage, fleet: Fleet): void {
  fleet.holdTentatively({ [host]: Object.fromEntries(used) });
  fleet.addManyTentatively({ host, allocations: {}, state: 'running' }, occupants);
  // A handover counts as starting, and not as a further instance.
  fleet.addManyTentatively({ host, allocations: {}, isHandover: true }, starting);
}
