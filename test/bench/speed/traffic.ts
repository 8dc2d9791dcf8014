// What the callers and hosts of a benchmark send, beyond the fleet and the request shapes of the dataset.
import { createHash } from 'node:crypto';
import type { Rng } from '../../harness/rng.ts';

export interface Traffic {
  /** Whether each boot is followed by a report that it has started, and hosts poll for their assignments. */
  readonly hasAgents: boolean;
  /** The fields that the workload with this serial number has besides its shape. */
  fieldsOf(serial: number): object;
  heartbeatFields(random: Rng): object;
}

/** Bare boots, and heartbeats whose load varies too little to be recorded. */
export const PLAIN: Traffic = {
  hasAgents: false,
  fieldsOf: () => ({}),
  heartbeatFields: (random) => ({ load: { cpu: 0.5 + random.between(0, 6) / 200, memory: 0.6 } }),
};

const IN_GROUP_EVERY = 10;
const GROUP_SIZE = 5;
const GROUP_RULES = [{ policy: 'anti-affinity' }, { policy: 'anti-affinity', level: 'zone', soft: true }];

/** Every workload has a spec of 1 KB, a tenth are in groups, and every heartbeat has a new load and I/O count. */
export const REALISTIC: Traffic = {
  hasAgents: true,
  fieldsOf(serial) {
    const group = Math.floor(serial / (IN_GROUP_EVERY * GROUP_SIZE));
    const rule = { name: `group-${group}`, ...GROUP_RULES[group % GROUP_RULES.length] };
    return { spec: specOf(serial), groups: serial % IN_GROUP_EVERY === 0 ? [rule] : undefined };
  },
  heartbeatFields: (random) => ({
    load: { cpu: random.between(5, 90) / 100, memory: random.between(30, 90) / 100 },
    ioOps: random.between(0, 3),
  }),
};

/** No two are alike, and a quarter of each is random, so that neither sharing nor compression makes them vanish. */
function specOf(serial: number): object {
  const random = createHash('shake256', { outputLength: 192 }).update(String(serial)).digest('base64');
  const address = `10.${(serial >> 16) & 255}.${(serial >> 8) & 255}.${serial & 255}`;
  return {
    image: { name: `debian-13-generic-amd64-${serial % 40}`, format: 'qcow2', checksum: random.slice(0, 44) },
    boot: { firmware: 'uefi', machine: 'q35', secure: serial % 2 === 0, console: 'serial' },
    disks: [
      { id: random.slice(44, 76), bus: 'virtio', device: 'vda', cache: 'none', deleteOnRelease: true },
      { id: random.slice(76, 108), bus: 'virtio', device: 'vdb', cache: 'writeback', deleteOnRelease: false },
    ],
    interfaces: [{ port: random.slice(108, 140), network: `network-${serial % 500}`, address, mtu: 1450 }],
    labels: { project: `project-${serial % 300}`, service: `service-${serial % 2000}`, environment: 'production' },
    resolver: { servers: ['10.0.0.2', '10.0.0.3'], search: [`project-${serial % 300}.internal`, 'cloud.internal'] },
    sshKey: `ssh-ed25519 ${random.slice(140, 208)} deploy`,
    userData:
      `#cloud-config\nhostname: node-${serial}\npackage_update: true\npackages: [chrony, nftables]\n` +
      `runcmd:\n  - [register-node, --token, ${random.slice(208)}]\n`,
  };
}
