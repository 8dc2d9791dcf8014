import type { CommandInput, ReportInput } from '@berth/contracts';

const GPU = { inventory: { GPU_MILLI: 1000 }, capabilities: ['gpu:model:a100'] };

function vmHost(provider: string, zone: string, rack: string, memoryGb: number): ReportInput {
  return {
    type: 'provider.inventory',
    provider,
    inventory: { VCPU: { total: 32, allocationRatio: 4 }, MEMORY_MB: memoryGb * 1024, DISK_GB: 2000 },
    topology: { zone, rack },
  };
}

export const SAMPLE_FLEET_SUMMARY = '4 VM hosts in two zones, a host with 4 GPUs, 2 bare-metal nodes';

export const SAMPLE_FLEET: ReadonlyArray<ReportInput | CommandInput> = [
  vmHost('vm-a1', 'a', 'r1', 128),
  vmHost('vm-a2', 'a', 'r2', 128),
  vmHost('vm-b1', 'b', 'r3', 256),
  vmHost('vm-b2', 'b', 'r4', 128),
  {
    type: 'provider.inventory',
    provider: 'gpu-a1',
    inventory: { VCPU: 64, MEMORY_MB: 512 * 1024 },
    topology: { zone: 'a', rack: 'r1' },
    children: [0, 1, 2, 3].map((index) => ({ provider: `gpu-a1/gpu${index}`, ...GPU })),
  },
  { type: 'provider.inventory', provider: 'metal-1', baremetal: 'gold', needsCleaning: true },
  { type: 'provider.inventory', provider: 'metal-2', baremetal: 'gold', needsCleaning: true },
  { type: 'aggregate.set', aggregate: 'ssd', providers: ['vm-a1', 'vm-b1'], capabilities: ['storage:ssd'] },
  { type: 'aggregate.set', aggregate: 'ml', providers: ['gpu-a1'], metadata: { isolated: true } },
  {
    type: 'aggregate.set',
    aggregate: 'general',
    providers: ['vm-a1', 'vm-a2', 'vm-b1', 'vm-b2'],
    metadata: { max_instances_per_host: 20 },
  },
];

export const SAMPLE_REQUESTS = [
  {
    story: 'Three web servers in zone a',
    boot: {
      workload: 'web',
      count: 3,
      resources: { VCPU: 4, MEMORY_MB: 8192 },
      topology: { zone: 'a' },
      spec: { image: 'debian-13' },
    },
  },
  {
    story: 'A database that needs SSD',
    boot: {
      workload: 'db',
      resources: { VCPU: 16, MEMORY_MB: 163_840, DISK_GB: 500 },
      capabilities: { require: ['storage:ssd'] },
    },
  },
  {
    story: 'A training job with two whole GPUs',
    boot: {
      workload: 'train',
      resources: { VCPU: 8 },
      aggregates: { require: ['ml'] },
      parts: [{ name: 'gpu', count: 2, resources: { GPU_MILLI: 1000 } }],
    },
  },
  { story: 'A whole bare-metal server', boot: { workload: 'build-farm', resources: { CUSTOM_GOLD: 1 } } },
  {
    story: 'A second database of that size, for which there is no room',
    boot: {
      workload: 'db-replica',
      resources: { VCPU: 16, MEMORY_MB: 163_840, DISK_GB: 500 },
      capabilities: { require: ['storage:ssd'] },
    },
  },
];
