import { baremetalClass, formatCount, type InventoryRecord, type ProviderNode } from '@berth/api';
import { inventoryRecordOf } from '../model/inventories.ts';
import { DISABLED_TRAIT, SHARING_TRAIT } from '../model/traits.ts';
import { asBareMetal } from './bare-metal.ts';
import type { ImportOutput } from './import-output.ts';
import { flattenTree, type ProviderTree } from './provider-tree.ts';
import { describeProvider } from './snapshot.ts';
import { importTraits } from './traits.ts';

export interface ImportedProvider {
  readonly name: string;
  /** Undefined for a shared pool. */
  readonly host: string | undefined;
  readonly disabled: boolean;
  readonly aggregates: readonly string[];
  /** Set for a bare-metal node: its single resource class. */
  readonly onlyClass: string | undefined;
}

/** Adds the reports for a tree and returns its providers by UUID, or none if Berth can't represent the tree. */
export function importTree(root: ProviderTree, output: ImportOutput): Array<[string, ImportedProvider]> {
  const members = flattenTree(root);
  const shared = members.length === 1 && root.traits.includes(SHARING_TRAIT);
  const bareMetal = shared ? undefined : asBareMetal(root, output);
  const body = bareMetal ? { provider: root.berthName, ...bareMetal } : nodeOf(root, output);
  const subject = `the tree of ${describeProvider(root)}, with ${formatCount(members.length, 'provider')},`;
  if (!output.add({ type: 'provider.inventory', ...body, ...(shared && { shared }) }, subject)) return [];

  return members.map((member) => {
    const disabled = member === root && !shared && root.traits.includes(DISABLED_TRAIT);
    if (!shared && member.traits.includes(SHARING_TRAIT)) {
      output.note(
        `${describeProvider(member)} shares its inventory but is part of a tree, so it will serve only that tree`,
      );
    }
    // These traits become the `shared` flag and the status. As capabilities they would outlast a change of those.
    const absorbed = [shared && SHARING_TRAIT, disabled && DISABLED_TRAIT];
    const traits = member.traits.filter((trait) => !absorbed.includes(trait));
    importTraits(member, traits, output);
    const host = shared ? undefined : root.berthName;
    const onlyClass = bareMetal && baremetalClass(bareMetal.baremetal);
    return [member.uuid, { name: member.berthName, host, disabled, aggregates: member.aggregates, onlyClass }];
  });
}

function nodeOf(tree: ProviderTree, output: ImportOutput): ProviderNode {
  const records = Object.entries(tree.inventories).map(([resourceClass, inventory]): [string, InventoryRecord] => {
    if (inventory.allocation_ratio > 0 && inventory.min_unit <= inventory.max_unit) {
      return [resourceClass, inventoryRecordOf(inventory)];
    }
    output.note(
      `${describeProvider(tree)} has a ratio or units that admit no ${resourceClass}, so all of it is reserved`,
    );
    return [resourceClass, { total: inventory.total, reserved: inventory.total }];
  });
  return {
    provider: tree.berthName,
    inventory: Object.fromEntries(records),
    ...(tree.children.length > 0 && { children: tree.children.map((child) => nodeOf(child, output)) }),
  };
}
