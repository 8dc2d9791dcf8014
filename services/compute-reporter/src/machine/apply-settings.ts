import { didYouMean, type InventoryRecord } from '@berth/api';
import { childName, type LocalProvider, providersIn } from './provider-tree.ts';
import type { Adjustments, MachineSettings, Override } from './settings-file.ts';

interface Target {
  /** The path of `adjustments` in the settings file, for error messages. */
  readonly path: string;
  readonly provider: LocalProvider;
  readonly adjustments: Adjustments;
}

/** Applies overrides and reservations to the tree. Returns a message for each that does not match the hardware. */
export function applySettings(host: LocalProvider, settings: MachineSettings): string[] {
  const mismatches: string[] = [];
  const byName = new Map(providersIn(host).map((provider) => [provider.provider, provider]));
  const targets: Target[] = [{ path: '', provider: host, adjustments: settings }];
  for (const [child, adjustments] of Object.entries(settings.children)) {
    const provider = byName.get(childName(host.provider, child));
    if (provider) targets.push({ path: `children.${child}.`, provider, adjustments });
    else mismatches.push(`children.${child}: this machine has no such child${didYouMean(child, childrenOf(host))}`);
  }
  // Reservations are distributed in proportion to the totals, so all totals are set first.
  for (const { provider, adjustments } of targets) {
    provider.capabilities.push(...(adjustments.capabilities ?? []));
    for (const [resourceClass, override] of Object.entries(adjustments.overrides)) {
      if (override.total !== undefined && inventoriesOf(provider, resourceClass).length === 0) {
        provider.inventory[resourceClass] = { total: 0 };
      }
      applyOverride(inventoriesOf(provider, resourceClass), override);
    }
  }
  // Children's reservations are applied first, so that the host's reservation is distributed over what remains.
  return [...mismatches, ...targets.flatMap(unknownClasses), ...targets.toReversed().flatMap(applyReservations)];
}

function childrenOf(host: LocalProvider): string[] {
  const prefix = childName(host.provider, '');
  return host.children.flatMap(providersIn).map(({ provider }) => provider.slice(prefix.length));
}

function inventoriesOf(root: LocalProvider, resourceClass: string): InventoryRecord[] {
  return providersIn(root).flatMap(({ inventory }) => inventory[resourceClass] ?? []);
}

function applyOverride(inventories: readonly InventoryRecord[], { total, ...otherFields }: Override): void {
  for (const entry of inventories) Object.assign(entry, otherFields);
  if (total === undefined) return;
  for (const [entry, share] of distribute(total, inventories, (entry) => entry.total || 1)) entry.total = share;
}

function unknownClasses({ path, provider, adjustments }: Target): string[] {
  const known = providersIn(provider).flatMap(({ inventory }) => Object.keys(inventory));
  return Object.keys(adjustments.overrides)
    .filter((resourceClass) => !known.includes(resourceClass))
    .map((unknown) => `${path}overrides.${unknown}: needs a total, as none was found${didYouMean(unknown, known)}`);
}

function applyReservations({ path, provider, adjustments }: Target): string[] {
  const unreserved = ({ total, reserved = 0 }: InventoryRecord): number => total - reserved;
  return Object.entries(adjustments.reserved).flatMap(([resourceClass, wanted]) => {
    const inventories = inventoriesOf(provider, resourceClass);
    const max = inventories.reduce((sum, entry) => sum + unreserved(entry), 0);
    for (const [entry, share] of distribute(Math.min(wanted, max), inventories, unreserved)) {
      if (share > 0) entry.reserved = (entry.reserved ?? 0) + share;
    }
    return wanted > max ? [`${path}reserved.${resourceClass}: ${wanted} is more than the ${max} there is`] : [];
  });
}

/** Splits `amount` into whole shares that are proportional to the weights and add up exactly. */
function distribute(
  amount: number,
  inventories: readonly InventoryRecord[],
  weightOf: (entry: InventoryRecord) => number,
): [InventoryRecord, number][] {
  let left = amount;
  let weightLeft = inventories.reduce((sum, entry) => sum + weightOf(entry), 0);
  return inventories.map((entry) => {
    const share = left === 0 ? 0 : Math.round(left * (weightOf(entry) / weightLeft));
    left -= share;
    weightLeft -= weightOf(entry);
    return [entry, share];
  });
}
