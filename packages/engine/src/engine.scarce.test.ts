import type { Definition, PolicySettings } from '@berth/api';
import { type Fleet, type FleetEntity, needsOf } from '@berth/state';
import { describe, expect, test } from 'vitest';
import { Engine } from './engine.ts';
import { fleetOf, host, node, pool, times } from './testing/fleet.fixture.ts';

const PLAIN: Definition = { resources: { VCPU: 1 } };

function policy(settings: PolicySettings): FleetEntity[] {
  return [{ type: 'policy', policy: settings }];
}

function hostsFor(fleet: Fleet, definition = PLAIN, count = 1): string[] | undefined {
  return new Engine(fleet).find(needsOf(definition), count)?.map((placement) => placement.host);
}

describe.for(['spread', 'pack', 'dense'] as const)('under %s', (strategy) => {
  test('300 plain instances leave every GPU host able to take a job for all of its GPUs and cores', () => {
    const gpuHost = (index: number): FleetEntity[] =>
      host(`gpu${index}`, { VCPU: 96 }, { children: times(8, (gpu) => node(`gpu${index}/${gpu}`, { GPU: 1 })) });
    const plainHost = (index: number): FleetEntity[] => host(`plain${index}`, { VCPU: 100 });
    const fleet = fleetOf(policy({ strategy }), ...times(10, gpuHost), ...times(90, plainHost));
    const engine = new Engine(fleet);
    const needs = needsOf({ resources: { VCPU: 4 } }, { shard: { partitions: [0], partitionCount: 8 } });
    for (let boot = 0; boot < 300; boot++) {
      for (const placement of engine.find(needs, 1, boot % 3) ?? []) fleet.addTentatively(placement, []);
      engine.observe(needs, 1);
    }
    const job = { resources: { VCPU: 96 }, parts: [{ count: 8, resources: { GPU: 1 } }] };
    expect(hostsFor(fleet, job, 10)).toHaveLength(10);
  });

  test('plain work fills the plain host, then one whose GPUs are taken, then one with fewer scarce classes', () => {
    const fleet = fleetOf(
      policy({ strategy }),
      host('both', { VCPU: 1, GPU: 1, FPGA: 1 }),
      host('free', { VCPU: 1, GPU: 1 }),
      host('taken', { VCPU: 1, GPU: 1 }),
      host('without', { VCPU: 2 }),
    );
    fleet.addTentatively({ host: 'taken', allocations: { taken: { GPU: 1 } } }, []);
    expect(hostsFor(fleet, PLAIN, 5)).toEqual(['without', 'without', 'taken', 'free', 'both']);
  });
});

test('an FPGA job keeps off a host that also has GPUs', () => {
  const fleet = fleetOf(host('a', { VCPU: 64, FPGA: 8, GPU: 1 }), host('b', { VCPU: 2, FPGA: 1 }));
  expect(hostsFor(fleet, { resources: { VCPU: 1, FPGA: 1 } })).toEqual(['b']);
});

test.for<[string, string, FleetEntity[][]]>([
  ['a class that half of the hosts have', 'b', [host('a', { VCPU: 9, QAT: 1 })]],
  ['a class that most hosts have', 'a', [host('a', { VCPU: 9, QAT: 1 }), host('c', { VCPU: 1, QAT: 1 })]],
  ['memory and disk', 'a', [host('a', { VCPU: 9, MEMORY_MB: 1, DISK_GB: 1 })]],
  ['a class that the others have in a pool', 'a', [host('a', { VCPU: 9, SSD: 1 }), pool('p', { SSD: 1 }, ['b'])]],
  ['GPUs with a total of 0', 'a', [host('a', { VCPU: 9, GPU: 0 })]],
])('with %s on the larger host a, plain work goes to %s', ([, expected, entities]) => {
  expect(hostsFor(fleetOf(host('b', { VCPU: 2 }), ...entities))).toEqual([expected]);
});

test('a class is scarce only while a host other than bare metal lacks it', () => {
  const fleet = fleetOf(host('a', { VCPU: 9, GPU: 1 }), host('metal', {}, { baremetal: 'gold' }));
  const engine = new Engine(fleet);
  const costOnA = (): number | undefined =>
    [...fleet.hosts.values()]
      .flatMap((each) => (each.name === 'a' ? engine.evaluateHost(each, needsOf(PLAIN)).costs : []))
      .find(({ name }) => name === 'scarce')?.value;
  const [plain] = host('b', { VCPU: 1 }) as [FleetEntity];
  const values = [costOnA()];
  for (const present of [true, false]) {
    fleet.apply(plain, present);
    values.push(costOnA());
  }
  expect(values).toEqual([0, 0.5, 0]);
});

test.for<Definition>([{ near: ['a'] }, { capabilities: { prefer: ['hw:fast'] } }])('it yields to %j', (wish) => {
  const fleet = fleetOf(host('a', { VCPU: 1, GPU: 1 }, { capabilities: ['hw:fast'] }), host('b', { VCPU: 9 }));
  expect(hostsFor(fleet, { ...PLAIN, ...wish })).toEqual(['a']);
});

test.for([false, true])('an affinity group takes a rack where it needs no GPU host (soft: %s)', (soft) => {
  const fleet = fleetOf(
    host('a1', { VCPU: 4 }, { topology: { rack: 'a' } }),
    host('a2', { VCPU: 9, GPU: 1 }, { topology: { rack: 'a' } }),
    ...times(2, (index) => host(`b${index}`, { VCPU: 3 }, { topology: { rack: 'b' } })),
  );
  const definition: Definition = { ...PLAIN, groups: [{ name: 'g', policy: 'affinity', level: 'rack', soft }] };
  expect(new Set(hostsFor(fleet, definition, 6))).toEqual(new Set(['b0', 'b1']));
  expect(new Set(hostsFor(fleet, definition, 7))).toEqual(new Set(['a1', 'a2']));
});

test('a flapping host comes after a GPU host, even for a request that asks to be near it', () => {
  const fleet = fleetOf(host('a', { VCPU: 9 }), host('b', { VCPU: 1, GPU: 1 }), [
    { type: 'condition', provider: 'a', flappingUntil: 1 },
  ]);
  expect(hostsFor(fleet, { ...PLAIN, near: ['a'] }, 2)).toEqual(['b', 'a']);
});
