import type { Resources, Selector } from '@berth/contracts';
import type { Dice } from './dice.ts';
import {
  AGGREGATES,
  HOST_TRAITS,
  METAL_CLASS,
  NUMA_TRAIT,
  type ResourceClass,
  TRAITS,
  UNITS,
} from './random-fleet.ts';
import { type Group, isEmpty, type Request } from './request.ts';

const UNSUFFIXED: ResourceClass[][] = [
  [],
  [],
  ['VCPU'],
  ['DISK_GB'],
  ['VCPU', 'MEMORY_MB'],
  ['VCPU', 'MEMORY_MB', 'DISK_GB'],
  ['VCPU', 'DISK_GB'],
  ['MEMORY_MB', 'DISK_GB', 'IPV4_ADDRESS'],
  ['VCPU', 'VGPU'],
];
const SUFFIXED: ResourceClass[][] = [
  ['VCPU'],
  ['VCPU', 'MEMORY_MB'],
  ['VGPU'],
  ['VGPU'],
  ['SRIOV_NET_VF'],
  ['SRIOV_NET_VF'],
  ['DISK_GB'],
  ['DISK_GB'],
];

export function randomRequest(dice: Dice): Request {
  const resources = dice.chance(0.05) ? { [METAL_CLASS]: 1 } : amountsOf(dice, dice.pick(UNSUFFIXED));
  const most = METAL_CLASS in resources ? dice.pick([0, 0, 1]) : dice.between(2, 3);
  const groups = dice.times(isEmpty(resources) ? 1 : 0, most, (index) => ({
    name: `_group${index}`,
    resources: amountsOf(dice, dice.pick(SUFFIXED)),
    traits: dice.chance(0.35) ? selectorOf(dice, TRAITS) : {},
  }));
  const { anchors, sameSubtree } = subtreesOf(dice, groups);
  const { anyOf: _unsupported, ...rootTraits } = dice.chance(0.35) ? selectorOf(dice, HOST_TRAITS) : {};
  return {
    resources,
    // Placement takes an unsuffixed member_of only beside unsuffixed resources.
    memberOf: !isEmpty(resources) && dice.chance(0.3) ? selectorOf(dice, AGGREGATES) : {},
    rootTraits,
    groups: [...groups, ...anchors],
    isolate: groups.length > 0 && dice.chance(0.35),
    sameSubtree,
  };
}

/** Up to two lists, which may overlap. Most of them hang from a group without resources. */
function subtreesOf(dice: Dice, groups: readonly Group[]): { anchors: Group[]; sameSubtree: string[][] } {
  const anchors: Group[] = [];
  const lists = groups.length === 0 ? 0 : dice.pick([0, 0, 0, 0, 0, 1, 1, 1, 1, 2]);
  const sameSubtree = dice.times(lists, lists, (index) => {
    const members = dice
      .shuffle(groups)
      .slice(0, dice.between(2, 3))
      .map(({ name }) => name);
    if (members.length > 1 && dice.chance(0.4)) return members;
    const traits = dice.chance(0.5) ? { require: [NUMA_TRAIT] } : selectorOf(dice, TRAITS);
    anchors.push({ name: `_anchor${index}`, resources: {}, traits });
    return [`_anchor${index}`, ...members];
  });
  return { anchors, sameSubtree };
}

function amountsOf(dice: Dice, classes: readonly ResourceClass[]): Resources {
  return Object.fromEntries(
    classes.map((name) => [name, UNITS[name] * dice.pick([1, 1, 1, 1, 2, 2, 2, 3, 5])]),
  );
}

function selectorOf(dice: Dice, names: readonly string[]): Selector {
  const [first, second, third] = dice.shuffle(names) as [string, string, string];
  return dice.pick<Selector>([
    { require: [first] },
    { require: [first, second] },
    { forbid: [first] },
    { require: [first], forbid: [second] },
    { anyOf: [[first, second]] },
    { anyOf: [[first, second]], forbid: [third] },
  ]);
}
