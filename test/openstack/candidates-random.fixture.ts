// Small random fleets and queries with every parameter. Few distinct values make many providers and groups equal.

import { type Provider, SHARES, uuidOf } from '../harness/placement-providers.ts';
import type { Rng } from '../harness/rng.ts';

const CLASSES = ['VCPU', 'VGPU', 'DISK_GB'];
const TRAITS = ['HW_NUMA_ROOT', 'STORAGE_DISK_SSD', 'HW_CPU_X86_AVX2'];
const AGGREGATES = ['red', 'green', 'blue'].map(uuidOf);

export interface UsedProvider extends Provider {
  readonly used?: Readonly<Record<string, number>>;
  readonly children?: readonly UsedProvider[];
}

export interface Terms {
  readonly anyOf: readonly string[][];
  readonly forbid: readonly string[];
}

export interface Group {
  readonly suffix: string;
  readonly resources: Readonly<Record<string, number>>;
  readonly traits: Terms;
  readonly aggregates: Terms;
  /** A provider's name. */
  readonly inTree?: string;
}

export interface Query {
  readonly version: number;
  readonly groups: readonly Group[];
  readonly policy?: 'none' | 'isolate';
  readonly rootTraits: Terms;
  readonly sameSubtree: readonly string[][];
}

export function randomTrees(rng: Rng): UsedProvider[] {
  const provider = (name: string, classes: string[], aggregateChance: number, shareChance: number): UsedProvider => {
    const inventories = classes.map((resourceClass) => {
      const units = rng.pick<object>([{}, {}, {}, { max_unit: 2 }, { min_unit: 2 }, { step_size: 2 }]);
      const rest = rng.pick<object>([{}, {}, { reserved: 1 }, { allocation_ratio: 1.5 }]);
      return [resourceClass, { total: rng.pick([3, 4, 6]), ...units, ...rest }];
    });
    return {
      name,
      inventories: Object.fromEntries(inventories),
      used: Object.fromEntries(rng.subset(classes, 0.25).map((resourceClass) => [resourceClass, 2])),
      traits: [...rng.subset(TRAITS, 0.5), ...rng.subset([SHARES], shareChance)],
      aggregates: rng.subset(AGGREGATES, aggregateChance),
    };
  };
  const renamed = (model: UsedProvider, suffix: string): UsedProvider => ({
    ...model,
    name: model.name + suffix,
    children: model.children?.map((child) => renamed(child, suffix)),
  });
  const childrenOf = (parent: string, levels: number): UsedProvider[] =>
    rng
      .times(0, levels, (index) => {
        const child = provider(`${parent}_${index}`, rng.subset(CLASSES, 0.5), 0.1, 0.04);
        const model = { ...child, children: childrenOf(child.name, levels - 1) };
        return rng.chance(0.35) ? [model, renamed(model, `t${levels}`)] : [model];
      })
      .flat();
  const levels = rng.pick([0, 2, 2, 2, 2]);
  return [
    ...rng.times(2, 4, (index) => ({
      ...provider(`host${index}`, rng.subset(CLASSES, 0.7), 0.5, 0.03),
      children: childrenOf(`host${index}`, levels),
    })),
    ...rng.times(0, 2, (index) => provider(`pool${index}`, ['DISK_GB', ...rng.subset(['VGPU'], 0.2)], 0.5, 1)),
  ];
}

/** It uses only what its microversion has. */
export function randomQuery(rng: Rng, names: readonly string[]): Query {
  const version = rng.chance(0.5) ? rng.between(36, 39) : rng.between(10, 35);
  const terms = (
    all: string[],
    chance: number,
    since: Record<'one' | 'forbid' | 'choice' | 'several', number>,
  ): Terms => {
    const [first, second, third] = rng.shuffle(all) as [string, string, string];
    const has = (form: keyof typeof since): boolean => version >= since[form] && rng.chance(chance);
    return {
      anyOf: [
        ...(has('one') ? [has('choice') ? [first, second] : [first]] : []),
        ...(has('several') && rng.chance(0.3) ? [[second]] : []),
      ],
      forbid: has('forbid') && rng.chance(0.6) ? [third] : [],
    };
  };
  const group = (suffix: string, classes: number): Group => ({
    suffix,
    resources: Object.fromEntries(
      rng
        .shuffle(CLASSES)
        .slice(0, classes)
        .map((name) => [name, rng.pick([1, 1, 2])]),
    ),
    traits: terms(TRAITS, classes === 0 ? 0.6 : 0.25, { one: 17, forbid: 22, choice: 39, several: 17 }),
    aggregates: terms(AGGREGATES, 0.15, { one: 21, forbid: 32, choice: 21, several: 24 }),
    inTree: version >= 31 && rng.chance(0.08) ? rng.pick(names) : undefined,
  });
  const suffixed: Group[] = [];
  for (let number = 1, count = version >= 25 ? rng.between(0, 3) : 0; number <= count; number++) {
    const suffix = version >= 33 && rng.chance(0.5) ? `_g${number}` : String(number);
    const previous = suffixed.at(-1);
    const classes = version >= 36 && previous && rng.chance(0.3) ? 0 : rng.pick([1, 1, 1, 2]);
    const next = previous && rng.chance(0.35) ? { ...previous, suffix } : group(suffix, classes);
    if (paramsOfGroup(next).length > 0) suffixed.push(next);
  }
  const isResourceless = ({ resources }: Group): boolean => Object.keys(resources).length === 0;
  const sameSubtree = [
    suffixed.filter((each) => isResourceless(each) || rng.chance(0.6)),
    rng.subset(suffixed, 0.3),
  ].flatMap((list) => (version >= 36 && list.length > 0 ? [list.map(({ suffix }) => suffix)] : []));
  return {
    version,
    groups: [...(suffixed.length === 0 || rng.chance(0.5) ? [group('', rng.between(1, 3))] : []), ...suffixed],
    policy:
      suffixed.length > 1 || (suffixed.length > 0 && rng.chance(0.5))
        ? rng.pick(['none', 'isolate'] as const)
        : undefined,
    rootTraits: terms(TRAITS, 0.2, { one: 35, forbid: 35, choice: Number.POSITIVE_INFINITY, several: 35 }),
    sameSubtree,
  };
}

export function paramsOf({ groups, policy, rootTraits, sameSubtree }: Query): URLSearchParams {
  const params = new URLSearchParams(groups.flatMap(paramsOfGroup));
  if (policy) params.set('group_policy', policy);
  for (const value of traitValues(rootTraits)) params.append('root_required', value);
  for (const suffixes of sameSubtree) params.append('same_subtree', suffixes.join());
  return params;
}

function paramsOfGroup({ suffix, resources, traits, aggregates, inTree }: Group): Array<[string, string]> {
  const values = {
    resources: [
      Object.entries(resources)
        .map(([name, amount]) => `${name}:${amount}`)
        .join(),
    ],
    required: traitValues(traits),
    member_of: [...aggregates.anyOf.map(choiceOf), ...aggregates.forbid.map((uuid) => `!${uuid}`)],
    in_tree: inTree ? [uuidOf(inTree)] : [],
  };
  return Object.entries(values).flatMap(([stem, all]) =>
    all.filter(Boolean).map((value): [string, string] => [stem + suffix, value]),
  );
}

function traitValues({ anyOf, forbid }: Terms): string[] {
  const plain = [...anyOf.filter(({ length }) => length === 1).flat(), ...forbid.map((name) => `!${name}`)];
  return [plain.join(), ...anyOf.filter(({ length }) => length > 1).map(choiceOf)].filter(Boolean);
}

function choiceOf(names: readonly string[]): string {
  return names.length > 1 ? `in:${names}` : `${names}`;
}
