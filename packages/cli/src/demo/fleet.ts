import type { CommandInput, InventoryRecord, ReportInput } from '@berth/api';

const HOSTS_PER_RACK = 12;
/** How full the long-running workloads make each rack, by zone. */
const RACK_UTILIZATION = { a: [0.4, 0.8, 0.7, 0.75], b: [0.3, 0.55, 0.45, 0.65], c: [0.35, 0.2, 0.1, 0.05] };

/** The hosts that differ from the rest. The host with a TTL sends no heartbeats, so it is marked down. */
const HOST_OVERRIDES: Readonly<Record<string, object>> = {
  'vm-b01': { inventory: vmInventory(256) },
  'vm-b29': { ttlSeconds: 1 },
  'vm-c17': { available: false },
};

export const VM_RACKS = Object.entries(RACK_UTILIZATION).flatMap(([zone, racks]) =>
  racks.map((utilization, index) => ({
    zone,
    rack: `${zone}${index + 1}`,
    utilization,
    hosts: numberedNames(`vm-${zone}`, HOSTS_PER_RACK, index * HOSTS_PER_RACK),
  })),
);

const GPU_RACKS = [
  { zone: 'a', model: 'a100' },
  { zone: 'b', model: 'h100' },
].map((rack) => ({ ...rack, hosts: numberedNames(`gpu-${rack.zone}`, HOSTS_PER_RACK) }));

const VM_HOSTS = VM_RACKS.flatMap(({ hosts }) => hosts);
const SSD_HOSTS = VM_RACKS.filter(({ rack }) => rack.endsWith('1')).flatMap(({ hosts }) => hosts);
const GPU_HOSTS = GPU_RACKS.flatMap(({ hosts }) => hosts);
const METAL_NODES = numberedNames('metal-', HOSTS_PER_RACK);

export const SAMPLE_FLEET_SUMMARY = `${VM_HOSTS.length} VM hosts in three zones, ${GPU_HOSTS.length} hosts with 4 GPUs each, ${METAL_NODES.length} bare-metal nodes`;

export const SAMPLE_FLEET: ReadonlyArray<ReportInput | CommandInput> = [
  ...VM_RACKS.flatMap(({ zone, rack, hosts }) => hosts.map((host) => vmHost(host, zone, rack))),
  ...GPU_RACKS.flatMap(({ zone, model, hosts }) => hosts.map((host) => gpuHost(host, zone, model))),
  ...METAL_NODES.map(metalNode),
  { type: 'aggregate.set', aggregate: 'ssd', providers: SSD_HOSTS, capabilities: ['storage:ssd'] },
  { type: 'aggregate.set', aggregate: 'ml', providers: GPU_HOSTS, metadata: { isolated: true } },
  { type: 'aggregate.set', aggregate: 'general', providers: VM_HOSTS, metadata: { max_instances_per_host: 20 } },
];

function numberedNames(prefix: string, length: number, after = 0): string[] {
  return Array.from({ length }, (_, index) => prefix + String(after + index + 1).padStart(2, '0'));
}

function vmInventory(memoryGb: number): Record<string, number | InventoryRecord> {
  return { VCPU: { total: 32, allocationRatio: 4 }, MEMORY_MB: memoryGb * 1024, DISK_GB: 2000 };
}

function vmHost(provider: string, zone: string, rack: string): ReportInput {
  return {
    type: 'provider.inventory',
    provider,
    inventory: vmInventory(128),
    capabilities: ['hw:cpu:avx2'],
    topology: { zone, rack },
    ...HOST_OVERRIDES[provider],
  };
}

function gpuHost(provider: string, zone: string, model: string): ReportInput {
  return {
    type: 'provider.inventory',
    provider,
    inventory: { VCPU: 64, MEMORY_MB: 512 * 1024 },
    capabilities: ['hw:cpu:avx2', 'hw:cpu:avx512f'],
    topology: { zone, rack: `${zone}-gpu` },
    children: [0, 1, 2, 3].map((index) => ({
      provider: `${provider}/gpu${index}`,
      inventory: { GPU_MILLI: 1000 },
      capabilities: [`gpu:model:${model}`],
    })),
  };
}

function metalNode(provider: string): ReportInput {
  const topology = { zone: 'c', rack: 'c-metal' };
  return { type: 'provider.inventory', provider, baremetal: 'gold', needsCleaning: true, topology };
}
