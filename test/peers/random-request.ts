import type { Resources, Selector } from '@berth/api';
import type { Rng } from '../harness/rng.ts';
import { AGGREGATES, HOST_TRAITS, METAL_CLASS, NUMA_TRAIT, type ResourceClass, TRAITS, UNITS } from './random-fleet.ts';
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

export function randomRequest(rng: Rng): Request {
  const resources = rng.chance(0.05) ? { [METAL_CLASS]: 1 } : amountsOf(rng, rng.pick(UNSUFFIXED));
  const max = METAL_CLASS in resources ? rng.pick([0, 0, 1]) : rng.between(2, 3);
  const groups = rng.times(isEmpty(resources) ? 1 : 0, max, (index) => ({
    name: `_group${index}`,
    resources: amountsOf(rng, rng.pick(SUFFIXED)),
    traits: rng.chance(0.35) ? selectorOf(rng, TRAITS) : {},
  }));
  const { anchors, sameSubtree } = subtreesOf(rng, groups);
  const { anyOf: _unsupported, ...rootTraits } = rng.chance(0.35) ? selectorOf(rng, HOST_TRAITS) : {};
  return {
    resources,
    // Placement accepts an unsuffixed member_of only together with unsuffixed resources.
    memberOf: !isEmpty(resources) && rng.chance(0.3) ? selectorOf(rng, AGGREGATES) : {},
    rootTraits,
    groups: [...groups, ...anchors],
    isolate: groups.length > 0 && rng.chance(0.35),
    sameSubtree,
  };
}

/** Up to two same_subtree lists, which may overlap. Most are anchored at a group without resources. */
function subtreesOf(rng: Rng, groups: readonly Group[]): { anchors: Group[]; sameSubtree: string[][] } {
  const anchors: Group[] = [];
  const lists = groups.length === 0 ? 0 : rng.pick([0, 0, 0, 0, 0, 1, 1, 1, 1, 2]);
  const sameSubtree = rng.times(lists, lists, (index) => {
    const members = rng
      .shuffle(groups)
      .slice(0, rng.between(2, 3))
      .map(({ name }) => name);
    if (members.length > 1 && rng.chance(0.4)) return members;
    const traits = rng.chance(0.5) ? { require: [NUMA_TRAIT] } : selectorOf(rng, TRAITS);
    anchors.push({ name: `_anchor${index}`, resources: {}, traits });
    return [`_anchor${index}`, ...members];
  });
  return { anchors, sameSubtree };
}

function amountsOf(rng: Rng, classes: readonly ResourceClass[]): Resources {
  return Object.fromEntries(classes.map((name) => [name, UNITS[name] * rng.pick([1, 1, 1, 1, 2, 2, 2, 3, 5])]));
}

function selectorOf(rng: Rng, names: readonly string[]): Selector {
  const [first, second, third] = rng.shuffle(names) as [string, string, string];
  return rng.pick<Selector>([
    { require: [first] },
    { require: [first, second] },
    { forbid: [first] },
    { require: [first], forbid: [second] },
    { anyOf: [[first, second]] },
    { anyOf: [[first, second]], forbid: [third] },
  ]);
}
