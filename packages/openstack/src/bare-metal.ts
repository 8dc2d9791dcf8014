import { baremetalClass, listed } from '@berth/contracts';
import type { Tree } from './forest.ts';
import { label } from './snapshot.ts';
import type { Transcript } from './transcript.ts';

const CUSTOM = 'CUSTOM_';
/** Until Stein, Nova reported these for a node beside its custom class. */
const LEGACY_CLASSES = ['VCPU', 'MEMORY_MB', 'DISK_GB'];

export interface BareMetal {
  readonly baremetal: string;
  readonly available: boolean;
}

/** Placement doesn't mark Ironic's nodes. They are told by their shape: exactly one of one custom class. */
export function asBareMetal(tree: Tree, transcript: Transcript): BareMetal | undefined {
  const classes = Object.keys(tree.inventories);
  // A hypervisor can have the legacy shape too, but only a node is named by its UUID.
  const legacy = tree.name === tree.uuid ? classes.filter((name) => LEGACY_CLASSES.includes(name)) : [];
  const [unitClass, ...others] = classes.filter((name) => !legacy.includes(name));
  if (!unitClass?.startsWith(CUSTOM) || others.length > 0 || tree.children.length > 0) return undefined;
  const unit = tree.inventories[unitClass];
  if (unit?.total !== 1 || unit.allocation_ratio !== 1) return undefined;

  const baremetal = unitClass.slice(CUSTOM.length).toLowerCase().replaceAll('_', '-');
  if (baremetalClass(baremetal) !== unitClass) {
    transcript.note(
      `${label(tree)} comes over as an ordinary host: no kind of bare metal gives ${unitClass}`,
    );
    return undefined;
  }
  if (legacy.length > 0) {
    transcript.note(`${label(tree)} is bare metal, so its ${listed(legacy)} and their use are left out`);
  }
  if (unit.reserved > 0 && tree.consumers.length > 0) {
    transcript.note(
      `${label(tree)} comes over as in maintenance, but Nova may have reserved it only for being in use`,
    );
  }
  return { baremetal, available: unit.reserved === 0 };
}
