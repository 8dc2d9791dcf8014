// The route on a fleet in memory, without HTTP or a ledger.
import { canonicalJson, type PolicySettings, type ProviderNode } from '@berth/api';
import { Engine, type Plugins } from '@berth/engine';
import { Fleet, type FleetEntity, needsIn } from '@berth/state';
import { describe, expect, it } from 'vitest';
import { listCandidates } from '../../packages/openstack/src/candidates/route.ts';
import { StepBudget } from '../../packages/openstack/src/candidates/step-budget.ts';
import { type Inventories, recordsOf } from '../../packages/openstack/src/model/inventories.ts';
import { PlacementModel } from '../../packages/openstack/src/model/placement-model.ts';
import { capabilityOf, OPENSTACK } from '../../packages/openstack/src/model/traits.ts';
import { isPool, uuidOf } from '../harness/placement-providers.ts';
import { Rng } from '../harness/rng.ts';
import { type Answer, bruteForce, nodesOf, textsOf } from './candidates-oracle.fixture.ts';
import { paramsOf, randomQuery, randomTrees, type UsedProvider } from './candidates-random.fixture.ts';

const FLEETS = Number(process.env.CANDIDATE_FLEETS ?? 30);
const DEFAULTS = { reserved: 0, allocation_ratio: 1, min_unit: 1, max_unit: 2 ** 31 - 1, step_size: 1 };

function cellOf(trees: readonly UsedProvider[], policy: PolicySettings = {}, costs: Plugins['costs'] = []) {
  const fleet = new Fleet();
  const engine = new Engine(fleet, costs);
  const put = (entity: FleetEntity): void => fleet.apply(entity, true);
  let arrival = 0;
  const use = (host: string, provider: string, resources: Record<string, number>): void => {
    const workload = `w${++arrival}`;
    const place = { instance: 0, claim: workload, host, allocations: { [provider]: resources } };
    put({ type: 'workload', workload, id: workload, arrival, definition: { managedBy: OPENSTACK } });
    put({ type: 'instance', workload, ...place, claimedAt: 0, state: 'running' });
  };
  const reportOf = ({ name, inventories, children }: UsedProvider): ProviderNode => {
    const complete = Object.entries(inventories).map(([key, each]) => [key, { ...DEFAULTS, ...each }]);
    return {
      provider: name,
      inventory: recordsOf(Object.fromEntries(complete) as Inventories),
      children: children?.map(reportOf),
    };
  };
  put({ type: 'policy', policy });
  for (const root of trees) {
    const shared = isPool(root) && !root.children?.length;
    put({ type: 'provider', ...reportOf(root), managedBy: OPENSTACK, ...(shared && { shared }) });
  }
  for (const { name: provider, traits = [], aggregates = [], used = {}, path } of nodesOf(trees)) {
    put({ type: 'identity', provider, uuid: uuidOf(provider), generation: 0 });
    put({ type: 'capabilities', provider, source: OPENSTACK, capabilities: traits.map(capabilityOf) });
    for (const aggregate of aggregates) put({ type: 'membership', aggregate, provider });
    if (Object.keys(used).length > 0) use(path[0]?.name as string, provider, used);
  }
  const model = PlacementModel.of(fleet);
  function ask(query: string | URLSearchParams, version = 39) {
    const budget = new StepBudget();
    const request = { version, query: new URLSearchParams(query), params: { uuid: '', name: '' }, body: '' };
    const answer: Answer = JSON.parse(listCandidates(request, model, engine, budget).body as string);
    const requests = answer.allocation_requests;
    const suppliers = (): string[] =>
      requests.map(({ allocations }) =>
        Object.keys(allocations)
          .map((uuid) => model.find(uuid)?.name)
          .sort()
          .join(),
      );
    const distinct = new Set(requests.map(({ allocations }) => canonicalJson(allocations))).size;
    return { requests, suppliers, distinct, steps: budget.steps, wasCutShort: budget.wasCutShort };
  }
  return { fleet, engine, use, ask };
}

function provider(name: string, totals: Record<string, number>, rest: Partial<UsedProvider> = {}): UsedProvider {
  const inventories = Object.fromEntries(Object.entries(totals).map(([key, total]) => [key, { total }]));
  return { name, inventories, ...rest };
}

function times<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

function gpuHost(name: string, gpus: number, total = 1): UsedProvider {
  return provider(
    name,
    { VCPU: 8 },
    { children: times(gpus, (index) => provider(`${name}_${index}`, { VGPU: total })) },
  );
}

function groups(count: number, resources = 'VGPU:1'): string {
  return times(count, (index) => `resources${index + 1}=${resources}`).join('&');
}

it('finds what brute force does, with the distinct allocations first, and cuts that list at a limit', () => {
  const rng = new Rng(1);
  const sizes: number[] = [];
  for (let round = 0; round < FLEETS; round++) {
    const trees = randomTrees(rng);
    const { ask } = cellOf(trees, { strategy: rng.pick(['spread', 'pack', 'dense'] as const) });
    const names = nodesOf(trees).map(({ name }) => name);
    for (const query of times(15, () => randomQuery(rng, names))) {
      const [params, { version }] = [paramsOf(query), query];
      const { requests, distinct } = ask(params, version);
      const label = `fleet ${round} at 1.${version}: ${params}`;
      expect(textsOf(requests, version), label).toEqual(textsOf(bruteForce(trees, query), version));
      sizes.push(requests.length);
      if (version < 16 || distinct === 0) continue;
      const limited = ask(`${params}&limit=${distinct}`, version);
      expect([limited.requests, limited.distinct], label).toEqual([requests.slice(0, distinct), distinct]);
    }
  }
  expect(sizes.filter((size) => size > 1).length).toBeGreaterThan(sizes.length / 4);
  expect(sizes.filter((size) => size === 0).length).toBeGreaterThan(sizes.length / 10);
});

describe('the order', () => {
  it("follows a plugin's cost that can't be cached", () => {
    const extra: Record<string, number> = { a: 0.5, b: 0.01 };
    const hosts = ['a', 'b', 'c', 'd'].map((name, index) =>
      provider(name, { VCPU: 10 }, { used: { VCPU: 1 + 2 * index } }),
    );
    const { ask } = cellOf(hosts, {}, [{ name: 'extra', ofHost: ({ name }) => extra[name] ?? 0 }]);
    expect(ask('resources=VCPU:1&limit=4').suppliers()).toEqual(['b', 'c', 'a', 'd']);
  });

  it.each(['spread', 'pack', 'dense'] as const)('is that in which the engine chooses hosts under %s', (strategy) => {
    const rng = new Rng(2);
    const hosts = times(25, (index) =>
      provider(
        `h${index}`,
        { VCPU: rng.pick([16, 32]), MEMORY_MB: 64 },
        { used: { VCPU: rng.between(1, 16), MEMORY_MB: rng.between(1, 50) } },
      ),
    );
    const { fleet, engine, use, ask } = cellOf(hosts, { strategy, resourceWeights: { MEMORY_MB: 3 } });
    const resources = { VCPU: 2, MEMORY_MB: 8 };
    for (let round = 0; round < 4; round++) {
      const except: string[] = [];
      while (except.length < 10) {
        const needs = needsIn(fleet, { resources, hosts: { except: [...except] } }, 1);
        except.push(engine.find(needs, 1)?.[0]?.host as string);
      }
      expect(ask('resources=VCPU:2,MEMORY_MB:8&limit=10').suppliers()).toEqual(except);
      use(except[0] as string, except[0] as string, resources);
    }
  });

  it.each([
    ['spread', ['b_1', 'a_1', 'b_0', 'a_0']],
    ['pack', ['a_0', 'b_0', 'a_1', 'b_1']],
  ] as const)("gives each host's best device before any second under %s", (strategy, expected) => {
    const { use, ask } = cellOf([gpuHost('a', 2, 8), gpuHost('b', 2, 8)], { strategy });
    use('a', 'a_0', { VGPU: 4 });
    use('b', 'b_0', { VGPU: 2 });
    expect(ask('resources=VGPU:1').suppliers()).toEqual(expected);
  });
});

describe('identical devices', () => {
  it('gives the 28 allocations of 6 in 8 first, and then all their mappings', () => {
    const { ask } = cellOf([gpuHost('h', 8)]);
    const limited = ask(`${groups(6)}&group_policy=isolate&limit=28`);
    expect(limited.distinct).toBe(28);
    expect(limited.steps).toBeLessThan(5000);
    const { requests } = ask(`${groups(6)}&group_policy=isolate`);
    expect([requests.length, new Set(requests.map((each) => JSON.stringify(each))).size]).toEqual([20_160, 20_160]);
  });

  it.each(['none', 'isolate'])('takes few steps for each candidate of 16 in 32 under %s', (policy) => {
    const { distinct, steps } = cellOf([gpuHost('h', 32)]).ask(`${groups(16)}&group_policy=${policy}&limit=200`);
    expect(distinct).toBe(200);
    expect(steps).toBeLessThan(200 * 250);
  });

  const ssd = { traits: ['STORAGE_DISK_SSD'] };
  const withChildren = (name: string, children: UsedProvider[]): UsedProvider => provider(name, {}, { children });
  const nodes = withChildren(
    'h',
    times(4, (index) => ({ ...gpuHost(`n${index}`, 8), ...ssd })),
  );
  const halfSsd = withChildren(
    'h',
    times(32, (index) => provider(`g${index}`, { VGPU: 1 }, index < 16 ? ssd : {})),
  );
  const cards = withChildren(
    'h',
    times(12, (index) => ({ ...gpuHost(`c${index}`, index < 7 ? 1 : 0), ...ssd })),
  );
  const suffixes = (count: number): number[] => times(count, (index) => index + 1);
  const HOPELESS: Record<string, [UsedProvider, string]> = {
    '9 of 8': [gpuHost('h', 8), groups(9)],
    'a last group that is too large': [gpuHost('h', 32), `${groups(16)}&resources99=VGPU:2`],
    'a last group for which the others leave no room': [
      gpuHost('h', 16, 5),
      `${groups(32, 'VGPU:2')}&resources99=VGPU:3`,
    ],
    'a last group with a trait': [
      halfSsd,
      `${groups(16)}&${suffixes(16)
        .map((n) => `required${n}=STORAGE_DISK_SSD`)
        .join('&')}&resources99=VGPU:1&required99=STORAGE_DISK_SSD,!HW_NUMA_ROOT`,
    ],
    '9 under one node of 8': [nodes, `${groups(9)}&required_n=STORAGE_DISK_SSD&same_subtree=_n,${suffixes(9)}`],
    '5 and 4 under one node of 8': [
      nodes,
      `${groups(9)}&required_n=STORAGE_DISK_SSD&same_subtree=_n,${suffixes(5)}&same_subtree=_n,6,7,8,9`,
    ],
    '8 ports, each under its card, of 7': [
      { ...cards, children: [...(cards.children ?? []), gpuHost('other', 4)] },
      `${groups(8)}&${suffixes(8)
        .map((n) => `required_c${n}=STORAGE_DISK_SSD&same_subtree=_c${n},${n}`)
        .join('&')}`,
    ],
  };
  it.each(Object.keys(HOPELESS).flatMap((name) => ['none', 'isolate'].map((policy) => [name, policy])))(
    'sees in few steps that there is no room for %s under %s',
    (name, policy) => {
      const [host, query] = HOPELESS[name] as [UsedProvider, string];
      const { requests, steps, wasCutShort } = cellOf([host]).ask(`${query}&group_policy=${policy}`);
      expect([requests, wasCutShort]).toEqual([[], false]);
      expect(steps).toBeLessThan(100_000);
    },
  );
});

describe('a search that is cut short', () => {
  // Each device has room for two of the groups and no two are equal, which no sum and no symmetry shows.
  const hard = provider('hard', {}, { children: times(12, (index) => provider(`g${index}`, { VGPU: 280 + index })) });
  const query = `${times(25, (index) => `resources${index + 1}=VGPU:${100 + index}`).join('&')}&group_policy=none`;

  it('is an error, and not an empty list', () => {
    expect(() => cellOf([hard]).ask(query)).toThrow(expect.objectContaining({ statusCode: 503 }));
  });

  it("leaves the other trees' candidates", () => {
    const { suppliers, wasCutShort } = cellOf([hard, provider('easy', { VGPU: 5000 })]).ask(query);
    expect([suppliers(), wasCutShort]).toEqual([['easy'], true]);
  });
});
