import type { Definition } from '@berth/api';
import { expect, test } from 'vitest';
import { refusalOf } from './engine.fixture.ts';
import { fleetOf, host, node, pool, times } from './testing/fleet.fixture.ts';

const CPU = { resources: { VCPU: 1 } };

function rack() {
  const children = [
    node('numa0', { MEMORY_MB: 8 }, { children: [node('gpu0', { GPU: 4 }, { capabilities: ['gpu:a100'] })] }),
    node('numa1', { VF: 2 }),
  ];
  const fleet = fleetOf(
    host('h1', { VCPU: 8 }, { children, topology: { zone: 'east', rack: 'a' }, capabilities: ['storage:ssd'] }),
    pool('ceph', { DISK_GB: 100 }, ['h1']),
  );
  fleet.addTentatively({ host: 'h1', allocations: { gpu0: { GPU: 3 }, ceph: { DISK_GB: 90 } } }, []);
  return fleet;
}

test('a refusal counts the matching hosts, and names the three closest with their shortfalls', () => {
  const fleet = fleetOf(
    ...times(6, (index) => host(`h${index}`, { MEMORY_MB: 4096 }, { capabilities: index > 1 ? ['storage:ssd'] : [] })),
  );
  for (const [name, MEMORY_MB] of Object.entries({ h2: 4096, h3: 1024, h4: 2048, h5: 2048 }))
    fleet.addTentatively({ host: name, allocations: { [name]: { MEMORY_MB } } }, []);

  expect(refusalOf(fleet, { resources: { MEMORY_MB: 4096 }, capabilities: { require: ['storage:ssd'] } })).toEqual({
    code: 'no-capacity',
    message: '4 of 6 hosts have storage:ssd; the closest, h3, lacks 1024 MEMORY_MB',
    funnel: [
      { rule: 'capabilities', removed: 2, left: 4 },
      { rule: 'capacity', removed: 4, left: 0 },
    ],
    nearest: [
      { host: 'h3', short: { MEMORY_MB: 1024 } },
      { host: 'h4', short: { MEMORY_MB: 2048 } },
      { host: 'h5', short: { MEMORY_MB: 2048 } },
    ],
  });
});

test('a refusal names the part that does not fit, and its device', () => {
  expect(refusalOf(rack(), { parts: [{ name: 'trainer', resources: { GPU: 3 } }] })).toMatchObject({
    message: 'no host has room; the closest, h1, lacks 2 GPU in gpu0 for part trainer',
    nearest: [{ host: 'h1', short: { GPU: 2 }, part: 'trainer' }],
  });
});

test('a refusal names the pool that lacks capacity', () => {
  expect(refusalOf(rack(), { resources: { VCPU: 1, DISK_GB: 30 } })).toMatchObject({
    message: 'no host has room; the closest, h1, lacks 20 DISK_GB in pool ceph',
    nearest: [{ host: 'h1', short: { DISK_GB: 20 }, pool: 'ceph' }],
  });
});

test('a refusal names the group that rejects the next instance, and how many instances fit', () => {
  const groups = [{ name: 'db', policy: 'anti-affinity', level: 'rack' } as const];
  expect(refusalOf(rack(), { ...CPU, groups }, 2)?.message).toBe(
    'only 1 of the 2 instances fits; for the next, no host is allowed by group db (anti-affinity: at most 1 in each rack)',
  );
});

test.for<[string, Definition]>([
  ['the resource class VPCU is unknown (did you mean VCPU?)', { resources: { VPCU: 1 } }],
  [
    'the capability storage:sdd is unknown (did you mean storage:ssd?)',
    { ...CPU, capabilities: { require: ['storage:sdd'] } },
  ],
  [
    'the capability gpu:a10 is unknown (did you mean gpu:a100?)',
    { parts: [{ resources: { GPU: 1 }, capabilities: { require: ['gpu:a10'] } }] },
  ],
  ['the zone eats is unknown (did you mean east?)', { ...CPU, topology: { zone: 'eats' } }],
  ['the topology key zones is unknown (did you mean zone?)', { ...CPU, topology: { zones: 'east' } }],
  ['the aggregate cehp is unknown (did you mean ceph?)', { ...CPU, aggregates: { require: ['cehp'] } }],
  ['the host H1 is unknown (did you mean h1?)', { ...CPU, hosts: { only: ['H1'] } }],
  ['only devices or pools have gpu:a100, so ask for it in a part', { ...CPU, capabilities: { require: ['gpu:a100'] } }],
  ['part parts[0], which needs 2 providers with 1 GPU (h1 has 1)', { parts: [{ resources: { GPU: 1 }, count: 2 }] }],
  [
    'the topology key row, which group db goes by',
    { ...CPU, groups: [{ name: 'db', policy: 'affinity', level: 'row' }] },
  ],
  ['no host could take it even if empty', { resources: { VCPU: 9 } }],
  [
    'not with each on a provider of its own (isolate)',
    { parts: times(2, () => ({ resources: { VF: 1 } })), isolate: true },
  ],
  [
    'not with gpu and nic in one subtree (sameSubtree)',
    {
      parts: [
        { name: 'gpu', resources: { GPU: 1 } },
        { name: 'nic', resources: { VF: 1 } },
      ],
      sameSubtree: [['gpu', 'nic']],
    },
  ],
])('a request that can never match is refused with "%s"', ([message, definition]) => {
  expect(refusalOf(rack(), definition)).toMatchObject({
    code: 'no-match',
    message: expect.stringContaining(message),
  });
});

test('a refusal on an empty fleet says that no host has reported', () => {
  expect(refusalOf(fleetOf(), CPU)).toMatchObject({
    code: 'no-match',
    message: 'no host has reported its inventory yet',
  });
});
