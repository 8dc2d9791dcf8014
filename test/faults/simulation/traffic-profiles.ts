import type { Command, GroupRule, Report, Request } from '@berth/api';

/** external-traffic.ts has the other scheduler's command. */
export type MessageType = Exclude<(Report | Command | Request)['type'], 'external.apply'>;

/** What a run's traffic concentrates on. A run is too short for an even mix to reach the rarer kinds of recovery. */
export interface Profile {
  /** The run begins with this many boots, so that there is something to recover. */
  readonly firstBoots: number;
  /** Relative frequencies that replace the usual ones. */
  readonly weights: Partial<Record<MessageType, number>>;
  readonly policy?: object;
  /** Sent once the hosts exist. */
  readonly setUp?: ReadonlyArray<{ readonly type: MessageType } & Record<string, unknown>>;
  readonly groups: readonly GroupRule[];
  /** The probabilities that a boot has a group, a disk in a pool or a GPU, or is for bare metal. */
  readonly grouped: number;
  readonly disks: number;
  readonly devices: number;
  readonly metal: number;
  /** The probability that a host has a TTL, and so falls silent. */
  readonly silentHosts: number;
  /** The probabilities that a boot has a tenant, is a gang, has a duration, or is a booking. */
  readonly tenants: number;
  readonly gangs: number;
  readonly durations: number;
  readonly bookings: number;
  /** The probability that a boot is not preemptible. */
  readonly fixed?: number;
}

const AFFINITIES: GroupRule[] = [
  { name: 'together', policy: 'affinity', level: 'rack' },
  { name: 'side-by-side', policy: 'affinity' },
];

const SPREAD: GroupRule = { name: 'spread', policy: 'anti-affinity', soft: true };

const MIXED: Profile = {
  firstBoots: 0,
  weights: {},
  groups: [
    ...AFFINITIES,
    { name: 'apart', policy: 'anti-affinity' },
    { name: 'two-a-rack', policy: 'anti-affinity', level: 'rack', max: 2 },
    { name: 'sides', policy: 'partition', level: 'zone', partition: 'x' },
    { name: 'sides', policy: 'partition', level: 'zone', partition: 'y' },
  ],
  grouped: 0.35,
  disks: 0.25,
  devices: 0.15,
  metal: 0.1,
  silentHosts: 0.15,
  tenants: 0.2,
  gangs: 0.1,
  durations: 0.05,
  bookings: 0.02,
};

const RECOVERY: Profile = {
  ...MIXED,
  firstBoots: 4,
  weights: { boot: 14, release: 4, 'provider.set': 20, resize: 10, move: 7 },
  policy: { limitCapacity: true, maxInstancesPerHost: null, maxIoOpsPerHost: null },
  metal: 0,
  // Each tenant has its own groups, so tenants would make conflicts within a group rarer.
  tenants: 0,
};

/** The pools are full, so moves and resizes must evict. */
const CROWDED: Profile = {
  ...RECOVERY,
  firstBoots: 8,
  weights: { ...RECOVERY.weights, release: 1, resize: 25, move: 20, 'provider.set': 25 },
  policy: { ...RECOVERY.policy, stopGraceSeconds: 30 },
  disks: 1,
  grouped: 0,
  devices: 0,
};

const SHARING: Profile = {
  ...RECOVERY,
  firstBoots: 6,
  weights: { boot: 36, release: 6, update: 12, resize: 7, 'provider.set': 8, 'tenant.set': 5, 'instance.finished': 4 },
  grouped: 0.1,
  disks: 0.15,
  metal: 0.03,
  tenants: 0.9,
  gangs: 0.25,
  durations: 0.2,
  bookings: 0.08,
};

/** A group that the other traffic leaves alone begins on one host, so a rebalance has several steps. */
const REBALANCING: Profile = {
  ...RECOVERY,
  firstBoots: 1,
  weights: { boot: 8, release: 4, rebalance: 12, 'provider.heartbeat': 20, 'instance.started': 25, 'provider.set': 2 },
  policy: {
    ...RECOVERY.policy,
    strategy: 'pack',
    maxMovesPerHost: 1,
    maxLoad: null,
    startGraceSeconds: 0,
    moveTimeoutSeconds: 10,
    autoRebalance: true,
  },
  setUp: [
    {
      type: 'workload.adopt',
      workload: 'replicas',
      resources: { VCPU: 1 },
      groups: [SPREAD],
      maxMoving: 1,
      placements: [0, 1, 2].map((instance) => ({ instance, host: 'h1', allocations: { h1: { VCPU: 1 } } })),
    },
  ],
  groups: [SPREAD],
  disks: 0.05,
  devices: 0.05,
  silentHosts: 0,
};

const SPARE: Profile = {
  ...SHARING,
  weights: { ...SHARING.weights, 'provider.set': 20, move: 5 },
  policy: { ...RECOVERY.policy, spare: { level: 'host' } },
  grouped: 0.3,
  tenants: 0.3,
  fixed: 0.5,
};

export const PROFILES: readonly Profile[] = [
  MIXED,
  MIXED,
  CROWDED,
  CROWDED,
  { ...RECOVERY, disks: 0.8, grouped: 0.2 },
  { ...RECOVERY, weights: { ...RECOVERY.weights, move: 20 }, groups: AFFINITIES, grouped: 0.8, devices: 0.05 },
  { ...RECOVERY, devices: 0.5, disks: 0.4, silentHosts: 0.4 },
  SHARING,
  { ...SHARING, durations: 0.5, bookings: 0.3 },
  REBALANCING,
  SPARE,
];
