import { baremetalClass, formatList } from '@berth/api';
import type { ImportOutput } from '../import/import-output.ts';
import type { ProviderTree } from '../import/provider-tree.ts';
import { describeProvider } from '../import/snapshot.ts';

const CUSTOM = 'CUSTOM_';
/** Until the Stein release, Nova reported these classes for a bare-metal node besides its custom class. */
const LEGACY_CLASSES = ['VCPU', 'MEMORY_MB', 'DISK_GB'];

export interface BareMetal {
  readonly baremetal: string;
  readonly available: boolean;
}

/** Placement doesn't mark Ironic nodes, so they are recognized by having exactly one unit of one custom class. */
export function asBareMetal(tree: ProviderTree, output: ImportOutput): BareMetal | undefined {
  const classes = Object.keys(tree.inventories);
  // A hypervisor can have the same legacy classes, but only an Ironic node is named after its UUID.
  const legacy = tree.name === tree.uuid ? classes.filter((name) => LEGACY_CLASSES.includes(name)) : [];
  const [unitClass, ...others] = classes.filter((name) => !legacy.includes(name));
  if (!unitClass?.startsWith(CUSTOM) || others.length > 0 || tree.children.length > 0) return undefined;
  const unit = tree.inventories[unitClass];
  if (unit?.total !== 1 || unit.allocation_ratio !== 1) return undefined;

  const baremetal = unitClass.slice(CUSTOM.length).toLowerCase().replaceAll('_', '-');
  if (baremetalClass(baremetal) !== unitClass) {
    output.note(`${describeProvider(tree)} comes over as an ordinary host: no kind of bare metal gives ${unitClass}`);
    return undefined;
  }
  if (legacy.length > 0) {
    output.note(`${describeProvider(tree)} is bare metal, so its ${formatList(legacy)} and their use are left out`);
  }
  if (unit.reserved > 0 && tree.consumers.length > 0) {
    output.note(
      `${describeProvider(tree)} comes over as in maintenance, but Nova may have reserved it only for being in use`,
    );
  }
  return { baremetal, available: unit.reserved === 0 };
}
