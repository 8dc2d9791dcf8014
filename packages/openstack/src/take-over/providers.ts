import { baremetalClass, type InventoryRecord, type ProviderNode } from '@berth/api';
import type { ImportOutput } from '../import/import-output.ts';
import { describeTree, flattenTree, type ProviderTree } from '../import/provider-tree.ts';
import { describeProvider } from '../import/snapshot.ts';
import { usableTraits } from '../import/usable-parts.ts';
import { inventoryRecordOf } from '../model/inventories.ts';
import { capabilityOf, DISABLED_TRAIT, OPENSTACK, SHARING_TRAIT, traitFields } from '../model/traits.ts';
import { asBareMetal } from './bare-metal.ts';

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
  const { shared, disabled: isRootDisabled } = traitFields(new Set(root.traits), members.length);
  const bareMetal = shared ? undefined : asBareMetal(root, output);
  const body = bareMetal ? { provider: root.berthName, ...bareMetal } : nodeOf(root, output);
  if (!output.add({ type: 'provider.inventory', ...body, ...(shared && { shared }) }, describeTree(root))) return [];

  return members.map((member) => {
    const disabled = member === root && !shared && isRootDisabled;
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

function importTraits(tree: ProviderTree, traits: readonly string[], output: ImportOutput): void {
  const whose = ` of ${describeProvider(tree)}`;
  const capabilities = usableTraits(traits, whose, output).map(capabilityOf).sort();
  const report = { type: 'provider.capabilities', provider: tree.berthName, source: OPENSTACK, capabilities } as const;
  if (capabilities.length > 0) output.add(report, `the list of traits${whose}`);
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
