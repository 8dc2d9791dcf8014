import { host } from './gateway.fixture.ts';

export const bootOn = (on: string, workload: string, resources: object, more: object = {}): object => ({
  type: 'boot',
  workload,
  resources,
  hosts: { only: [on] },
  ...more,
});

export const setStatus = (provider: string, status: string): object => ({ type: 'provider.set', provider, status });

/** A pool of 10 GB that only these hosts reach. */
export const poolFor = (pool: string, ...hosts: string[]): object[] => [
  { type: 'provider.inventory', provider: pool, shared: true, inventory: { DISK_GB: 10 } },
  { type: 'aggregate.set', aggregate: pool, providers: [pool, ...hosts] },
];

export const hostWithGpus = (name: string): object => ({
  ...host(name),
  children: [0, 1].map((index) => ({ provider: `${name}/gpu${index}`, inventory: { GPU: 1 } })),
});

/**
 * `urgent` (c2) is on h2, and starts after `victim` (c1) has stopped on h1. `vm` has lost h3, and waits with its share
 * of `disks`. `train` is changing from one GPU of h4 to the other.
 */
export const RECOVERING_CELL = [
  ...['h1', 'h2', 'h3'].map(host),
  hostWithGpus('h4'),
  ...poolFor('pool', 'h1', 'h2'),
  ...poolFor('disks', 'h3'),
  bootOn('h1', 'victim', { VCPU: 1, DISK_GB: 10 }),
  bootOn('h2', 'urgent', { VCPU: 1, DISK_GB: 10 }, { priority: 9 }),
  { type: 'boot', workload: 'vm', resources: { VCPU: 1, DISK_GB: 4 } },
  setStatus('h3', 'fenced'),
  bootOn('h4', 'train', { VCPU: 1, GPU: 1 }),
  setStatus('h4/gpu0', 'draining'),
];
