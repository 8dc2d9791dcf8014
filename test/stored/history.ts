/**
 * Long enough that no deadline in the stored cells ever passes, so they serve the same data whenever they are opened.
 */
const FOREVER_SECONDS = 9e9;

/** Messages that leave every type of record in a ledger, and some tombstones. Two slots stay free on `spare`. */
export const HISTORY: readonly object[] = [
  {
    type: 'policy.set',
    policy: {
      startGraceSeconds: FOREVER_SECONDS,
      moveTimeoutSeconds: FOREVER_SECONDS,
      reserveAfterSeconds: FOREVER_SECONDS,
    },
  },
  {
    type: 'provider.inventory',
    provider: 'h1',
    inventory: { VCPU: { total: 8, reserved: 2, allocationRatio: 1.5 } },
    capabilities: ['hw:cpu:avx2'],
    topology: { rack: 'r1' },
    children: [{ provider: 'h1/gpu0', inventory: { GPU_MILLI: 1000 } }],
  },
  { type: 'provider.inventory', provider: 'größe', inventory: { VCPU: 8 }, topology: { rack: 'r2' } },
  { type: 'provider.inventory', provider: 'pool', shared: true, inventory: { DISK_GB: 100 } },
  { type: 'provider.inventory', provider: 'bm1', baremetal: 'gold', needsCleaning: true },
  { type: 'provider.inventory', provider: 'spare', inventory: { SLOT: 3 } },
  { type: 'provider.heartbeat', provider: 'h1', ioOps: 1, load: { cpu: 0.5 } },
  {
    type: 'aggregate.set',
    aggregate: 'storage',
    providers: ['h1', 'größe', 'pool'],
    metadata: { max_instances_per_host: 5 },
  },
  { type: 'provider.set', provider: 'h1', capabilities: ['ops:canary'] },
  {
    type: 'boot',
    id: 'web',
    workload: 'web',
    count: 2,
    tenant: 'acme',
    resources: { VCPU: 2, DISK_GB: 10 },
    groups: [{ name: 'web', policy: 'anti-affinity', level: 'rack' }],
    spec: { image: 'debian-13' },
  },
  { type: 'instance.started', provider: 'h1', workload: 'web', instance: 0 },
  { type: 'boot', id: 'train', workload: 'train', priority: 3, parts: [{ resources: { GPU_MILLI: 500 } }] },
  { type: 'boot', id: 'roamer', workload: 'roamer', resources: { VCPU: 1 } },
  { type: 'move', id: 'move', workload: 'roamer' },
  { type: 'boot', id: 'metal', workload: 'metal', resources: { CUSTOM_GOLD: 1 } },
  { type: 'release', id: 'release', workload: 'metal' },
  { type: 'boot', id: 'patient', workload: 'patient', resources: { FPGA: 1 }, wait: true },
  { type: 'boot', id: 'refused', workload: 'refused', resources: { VCPU: 99 } },
  {
    type: 'workload.adopt',
    workload: 'legacy',
    placements: [{ instance: 0, host: 'spare', allocations: { spare: { SLOT: 1 } } }],
  },
];
