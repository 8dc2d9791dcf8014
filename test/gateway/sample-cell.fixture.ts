import { host } from './gateway.fixture.ts';

const boot = (workload: string, resources: object, more: object = {}) => ({
  type: 'boot',
  workload,
  resources,
  ...more,
});

/** `web` and `train` run on h1, and `db` on h2 with a disk in ceph. h3 is disabled. `urgent` and `huge` wait. */
export const SAMPLE_CELL = [
  { type: 'policy.set', policy: { maxIoOpsPerHost: 9 } },
  {
    ...host('h1'),
    topology: { zone: 'east', rack: 'r1' },
    capabilities: ['storage:ssd'],
    children: [{ provider: 'h1/gpu0', inventory: { GPU: 1 }, capabilities: ['gpu:model:a100'] }],
  },
  { ...host('h2'), topology: { zone: 'east', rack: 'r2' } },
  { ...host('h3'), topology: { zone: 'west' } },
  { ...host('ceph'), inventory: { DISK_GB: 100 }, shared: true },
  { type: 'provider.set', provider: 'h1', capabilities: ['storage:ssd'] },
  { type: 'provider.set', provider: 'h3', status: 'disabled' },
  {
    type: 'aggregate.set',
    aggregate: 'fast',
    providers: ['h1'],
    metadata: { max_instances_per_host: 3, cpu_allocation_ratio: 2 },
    capabilities: ['storage:ssd'],
  },
  { type: 'aggregate.set', aggregate: 'storage', providers: ['h2', 'ceph'] },
  boot(
    'web',
    { VCPU: 2 },
    {
      tenant: 'acme',
      spec: 'secret',
      capabilities: { prefer: ['storage:ssd'] },
      groups: [{ name: 'front', policy: 'anti-affinity' }],
    },
  ),
  boot('train', { VCPU: 2, GPU: 1 }),
  boot('db', { VCPU: 2, DISK_GB: 40 }),
  boot('huge', { VCPU: 100 }, { tenant: 'acme', wait: true }),
  boot('urgent', { VCPU: 200 }, { priority: 5, wait: 600 }),
];
