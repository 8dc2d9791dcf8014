import { VM_RACKS } from './fleet.ts';

/** `data` and `research` use more than their quotas, so they borrow. */
export const SAMPLE_TENANTS: readonly object[] = [
  { tenant: 'products', limit: { VCPU: 8000 } },
  { tenant: 'shop', parent: 'products', weight: 2, quota: { VCPU: 2400, MEMORY_MB: 6 * 1024 ** 2 } },
  { tenant: 'office', parent: 'products', quota: { VCPU: 1600, MEMORY_MB: 3 * 1024 ** 2 } },
  { tenant: 'data', quota: { VCPU: 600, MEMORY_MB: 2 * 1024 ** 2 }, limit: { VCPU: 3000 } },
  { tenant: 'research', quota: { GPU_MILLI: 32_000 }, limit: { GPU_MILLI: 88_000 } },
].map((tenant) => ({ type: 'tenant.set', ...tenant }));

/** The demo prints the result of each of these boots. */
export const SAMPLE_REQUESTS = [
  {
    description: 'Three web servers in zone a',
    boot: {
      workload: 'web',
      count: 3,
      resources: { VCPU: 4, MEMORY_MB: 8192 },
      topology: { zone: 'a' },
      spec: { image: 'debian-13' },
    },
  },
  {
    description: 'A database that needs SSD',
    boot: {
      workload: 'db',
      resources: { VCPU: 16, MEMORY_MB: 163_840, DISK_GB: 500 },
      capabilities: { require: ['storage:ssd'] },
    },
  },
  {
    description: 'A training job with two whole GPUs',
    boot: {
      workload: 'train',
      resources: { VCPU: 8 },
      aggregates: { require: ['ml'] },
      parts: [{ name: 'gpu', count: 2, resources: { GPU_MILLI: 1000 } }],
    },
  },
  { description: 'A whole bare-metal server', boot: { workload: 'build-farm', resources: { CUSTOM_GOLD: 1 } } },
  {
    description: 'A second database of that size, for which there is no room',
    boot: {
      workload: 'db-replica',
      resources: { VCPU: 16, MEMORY_MB: 163_840, DISK_GB: 500 },
      capabilities: { require: ['storage:ssd'] },
    },
  },
];

const SERVICES = [
  { service: 'search', tenant: 'shop', VCPU: 16, memoryGb: 48 },
  { service: 'checkout', tenant: 'shop', VCPU: 8, memoryGb: 16 },
  { service: 'warehouse', tenant: 'data', VCPU: 12, memoryGb: 32 },
  { service: 'mail', tenant: 'office', VCPU: 4, memoryGb: 8 },
];
/** The total memory of the hosts in one rack. */
const RACK_MEMORY_GB = 12 * 128;

/** These stay for the whole demo, so that racks differ in utilization. `pretrain` waits, as too few GPUs are free. */
export const LONG_RUNNING_BOOTS: readonly object[] = [
  ...VM_RACKS.flatMap(({ rack, utilization }) =>
    SERVICES.map(({ service, tenant, VCPU, memoryGb }) => ({
      workload: `${service}-${rack}`,
      tenant,
      count: Math.ceil((utilization * RACK_MEMORY_GB) / SERVICES.length / memoryGb),
      resources: { VCPU, MEMORY_MB: memoryGb * 1024, DISK_GB: memoryGb * 8 },
      topology: { rack },
    })),
  ),
  { ...gpuJob('serve-chat', 'h100', 4), count: 7 },
  { ...gpuJob('serve-vision', 'a100', 1), count: 13 },
  { ...gpuJob('pretrain', 'h100', 4), count: 8, wait: true },
  { workload: 'archive', tenant: 'data', count: 4, resources: { CUSTOM_GOLD: 1 } },
].map((boot) => ({ type: 'boot', ...boot }));

export function gpuJob(workload: string, model: string, gpus: number): object {
  const capabilities = { require: [`gpu:model:${model}`] };
  return {
    workload,
    tenant: 'research',
    resources: { VCPU: 8 * gpus, MEMORY_MB: 65_536 * gpus },
    aggregates: { require: ['ml'] },
    parts: [{ name: 'gpu', count: gpus, resources: { GPU_MILLI: 1000 }, capabilities }],
  };
}
