import { type CommandOf, describeIssues, inventorySchema, type ResultBody, refused } from '@berth/api';
import { type Provider, type ProviderEntity, reporterOf } from '@berth/state';
import { applyInventory } from '../reports/inventory.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { checkMergedSize, mergePatch } from './merge-patch.ts';

type Patch = Pick<CommandOf<'provider.set'>, 'inventory' | 'topology'>;

/**
 * Merges an operator's changes into the inventory of a host or a pool, and returns any refusal. Unlike a report, that
 * is no sign of life, and leaves the rest of the tree as it is.
 */
export function editInventory(
  { name, root, report }: Provider,
  patch: Patch,
  transaction: Transaction,
): ResultBody | undefined {
  if (!report) return refused('conflict', `${name} is part of ${root?.name}, which reports for it`);
  const reporter = reporterOf(report);
  if (reporter) return refused('conflict', `${reporter} says what ${name} has, and would undo the change`);
  if (report.baremetal && patch.inventory) return refused('conflict', `${name} is bare metal, so it has no inventory`);
  const { inventory, topology } = report;
  const edited = {
    inventory: patch.inventory ? mergePatch(inventory ?? {}, patch.inventory) : inventory,
    topology: patch.topology ? mergePatch(topology ?? {}, patch.topology) : topology,
  };
  const { error } = inventorySchema.safeParse(edited.inventory ?? {});
  if (error) return refused('conflict', `inventory.${describeIssues(error).message}`);
  const tooLarge = checkMergedSize('the inventory and topology', edited);
  if (tooLarge) return tooLarge;
  const { provider, children, ttlSeconds, available, shared, baremetal, needsCleaning, unreachablePools } = report;
  const kept = { provider, children, ttlSeconds, available, shared, baremetal, needsCleaning };
  const result = applyInventory(
    { type: 'provider.inventory', ...kept, ...edited, unreachablePools: unreachablePools?.slice() },
    transaction,
  );
  if (result.status !== 'applied') return result;
  // It still belongs to the file that declared it.
  const { declared, owner } = report;
  transaction.putIfChanged({ ...(transaction.fleet.provider(name)?.report as ProviderEntity), declared, owner });
  return undefined;
}

export function warningsAboutZone({ name, aggregates }: Provider, { topology }: Patch): string[] {
  const zone = topology?.zone;
  const other = zone === undefined ? undefined : aggregates.find(({ rules }) => (rules.zone ?? zone) !== zone);
  return other ? [`${name} stays in zone ${other.rules.zone} while it is in the aggregate ${other.name}`] : [];
}
