import { flattenTree, type InventoryRecord } from '@berth/api';
import type { Provider } from '@berth/state';

/** The largest total, unit or amount that Placement stores. */
export const MAX_INT = 2 ** 31 - 1;

export interface PlacementInventory {
  readonly total: number;
  readonly reserved: number;
  readonly min_unit: number;
  readonly max_unit: number;
  readonly step_size: number;
  readonly allocation_ratio: number;
}

/** By resource class. */
export type Inventories = Readonly<Record<string, PlacementInventory>>;

/** It shows the ratio that was set for the provider, even if an aggregate overrides it, or Nova would set it again. */
export function inventoriesOf({ name, root, supplies }: Provider): Inventories {
  const stored = root?.report && flattenTree(root.report).find(({ provider }) => provider === name)?.inventory;
  return Object.fromEntries(
    Array.from(supplies, ([resourceClass, { total, reserved, minUnit, maxUnit, stepSize, allocationRatio }]) => {
      const allocation_ratio = stored?.[resourceClass]?.allocationRatio ?? allocationRatio;
      const units = { min_unit: minUnit, max_unit: maxUnit, step_size: stepSize };
      return [resourceClass, { total, reserved, ...units, allocation_ratio }];
    }),
  );
}

export function recordsOf(inventories: Inventories): Record<string, InventoryRecord> {
  return Object.fromEntries(Object.entries(inventories).map(([name, each]) => [name, inventoryRecordOf(each)]));
}

/** The ratio is always included, because without one the cell's policy would apply. */
export function inventoryRecordOf(inventory: PlacementInventory): InventoryRecord {
  const { total, reserved, allocation_ratio, min_unit, max_unit, step_size } = inventory;
  return {
    total,
    ...(reserved !== 0 && { reserved }),
    allocationRatio: allocation_ratio,
    ...(min_unit !== 1 && { minUnit: min_unit }),
    ...(max_unit !== total && { maxUnit: max_unit }),
    ...(step_size !== 1 && { stepSize: step_size }),
  };
}
