import { type Branch, baremetalClass, counted, type Stock } from '@berth/contracts';
import { asBareMetal } from './bare-metal.ts';
import { membersOf, type Tree } from './forest.ts';
import { label, type PlacementInventory } from './snapshot.ts';
import { capabilityOf, DISABLED_TRAIT, SHARING_TRAIT } from './traits.ts';
import { faultOf, type Message, type Transcript } from './transcript.ts';

/** Not `agent`, so that the traits stay when a reporter takes over the host's inventory. */
const TRAIT_SOURCE = 'openstack';

/** A provider that has come over. */
export interface Imported {
  readonly name: string;
  /** Undefined for a shared pool. */
  readonly host: string | undefined;
  readonly disabled: boolean;
  readonly aggregates: readonly string[];
  /** Set for bare metal, which has no other class. */
  readonly onlyClass: string | undefined;
}

/** Reports the tree, and gives its providers by UUID: all of them, or none if Berth can't hold it. */
export function importTree(root: Tree, transcript: Transcript): Array<[string, Imported]> {
  const members = membersOf(root);
  const shared = members.length === 1 && root.traits.includes(SHARING_TRAIT);
  const metal = shared ? undefined : asBareMetal(root, transcript);
  const body = metal ? { provider: root.berthName, ...metal } : branchOf(root, transcript);
  const subject = `the tree of ${label(root)}, with ${counted(members.length, 'provider')},`;
  if (!transcript.add({ type: 'provider.inventory', ...body, ...(shared && { shared }) }, subject)) return [];

  return members.map((member) => {
    const disabled = member === root && !shared && root.traits.includes(DISABLED_TRAIT);
    if (!shared && member.traits.includes(SHARING_TRAIT)) {
      transcript.note(
        `${label(member)} shares its inventory but is part of a tree, so it will serve only that tree`,
      );
    }
    // These two become a state of the provider. As capabilities they would outlive a change of that state.
    const absorbed = [shared && SHARING_TRAIT, disabled && DISABLED_TRAIT];
    importTraits(
      member,
      member.traits.filter((trait) => !absorbed.includes(trait)),
      transcript,
    );
    const host = shared ? undefined : root.berthName;
    const onlyClass = metal && baremetalClass(metal.baremetal);
    return [
      member.uuid,
      { name: member.berthName, host, disabled, aggregates: member.aggregates, onlyClass },
    ];
  });
}

function branchOf(tree: Tree, transcript: Transcript): Branch {
  const stocks = Object.entries(tree.inventories).map(([resourceClass, inventory]): [string, Stock] => {
    if (inventory.allocation_ratio > 0 && inventory.min_unit <= inventory.max_unit) {
      return [resourceClass, stockOf(inventory)];
    }
    transcript.note(
      `${label(tree)} has a ratio or units that admit no ${resourceClass}, so all of it is reserved`,
    );
    return [resourceClass, { total: inventory.total, reserved: inventory.total }];
  });
  return {
    provider: tree.berthName,
    inventory: Object.fromEntries(stocks),
    ...(tree.children.length > 0 && { children: tree.children.map((child) => branchOf(child, transcript)) }),
  };
}

/** The ratio is always given: left out, it would follow the cell's policy. */
function stockOf({
  total,
  reserved,
  allocation_ratio,
  min_unit,
  max_unit,
  step_size,
}: PlacementInventory): Stock {
  return {
    total,
    ...(reserved !== 0 && { reserved }),
    allocationRatio: allocation_ratio,
    ...(min_unit !== 1 && { minUnit: min_unit }),
    ...(max_unit !== total && { maxUnit: max_unit }),
    ...(step_size !== 1 && { stepSize: step_size }),
  };
}

function importTraits(tree: Tree, traits: readonly string[], transcript: Transcript): void {
  const reportOf = (some: readonly string[]): Message => ({
    type: 'provider.capabilities',
    provider: tree.berthName,
    source: TRAIT_SOURCE,
    capabilities: some.map(capabilityOf).sort(),
  });
  const valid = traits.filter((trait) => {
    const fault = faultOf(reportOf([trait]));
    if (fault !== undefined) transcript.note(`the trait ${trait} of ${label(tree)} is left out: ${fault}`);
    return fault === undefined;
  });
  if (valid.length > 0) transcript.add(reportOf(valid), `the list of traits of ${label(tree)}`);
}
