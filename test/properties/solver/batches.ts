import type { Definition, GroupRule, Inventory, PolicySettings } from '@berth/api';
import { type Batch, Engine, type Job } from '@berth/engine';
import { Fleet, needsOf } from '@berth/state';
import type { Rng } from '../../harness/rng.ts';

export const FEATURES = [
  'priorities',
  'near',
  'prefer',
  'groups',
  'soft groups',
  'pools',
  'limits',
  'multi-instance jobs',
  'NUMA',
] as const;
export type Feature = (typeof FEATURES)[number];

export interface BatchOptions {
  readonly hosts: number;
  readonly instances: number;
  readonly features: readonly Feature[];
  readonly budgetMs: number;
}

export function fleetWith(policy: PolicySettings, hosts: Readonly<Record<string, Record<string, number>>>): Fleet {
  const fleet = new Fleet();
  fleet.apply({ type: 'policy', policy }, true);
  for (const [provider, totals] of Object.entries(hosts))
    fleet.apply({ type: 'provider', provider, inventory: inventoryOf(totals) }, true);
  return fleet;
}

export function inventoryOf(totals: Readonly<Record<string, number>>): Inventory {
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, { total }]));
}

export function jobOf(definition: Definition, priority = 0, count = 1): Job {
  return { needs: needsOf({ ...definition, priority } as Definition), count };
}

export function priorityOf({ needs }: Job): number {
  return Number(needs.definition.priority);
}

/** The default budget is long enough never to be reached. */
export function batchOf(fleet: Fleet, jobs: readonly Job[], budgetMs = 30_000): Batch {
  return { fleet, jobs, engine: new Engine(fleet), budgetMs };
}

export function randomBatch(random: Rng, options: BatchOptions): Batch {
  const has = (feature: Feature): boolean => options.features.includes(feature);
  const limits = random.pick([
    { maxInstancesPerHost: random.between(1, 3) },
    { maxIoOpsPerHost: random.between(1, 3) },
  ]);
  const fleet = fleetWith({ strategy: random.pick(['pack', 'spread']), ...(has('limits') && limits) }, {});
  const racks = Array.from({ length: Math.ceil(options.hosts / 2) }, (_, rack) => `r${rack}`);
  const rule = randomRule(random, has('soft groups'));
  for (const rack of racks) addPool(fleet, rack, has('pools') ? random.between(2, 8) : 0);
  for (let host = 0; host < options.hosts; host++) addHost(fleet, `h${host}`, racks, random, has);
  const isGrouped = (): boolean => (has('groups') || has('soft groups')) && random.chance(0.6);
  for (const host of random.subset([...fleet.hosts.values()], 0.3)) {
    const allocations = { [host.providers.at(-1)?.name ?? '']: { VCPU: random.between(1, 3) } };
    const { memberships } = needsOf(isGrouped() ? { groups: [rule(true)] } : {});
    fleet.addTentatively({ host: host.name, allocations, state: random.pick(['running', 'starting']) }, memberships);
  }
  const jobs: Job[] = [];
  for (let left = options.instances; left > 0; left -= jobs.at(-1)?.count ?? 0) {
    const definition = {
      ...randomDefinition(random, racks, has),
      ...(isGrouped() && { groups: [rule(false)] }),
    };
    const count = has('multi-instance jobs') ? random.between(1, Math.min(3, left)) : 1;
    jobs.push(jobOf(definition, has('priorities') ? random.between(-1, 1) : 0, count));
  }
  return batchOf(
    fleet,
    jobs.sort((a, b) => priorityOf(b) - priorityOf(a)),
    options.budgetMs,
  );
}

function addPool(fleet: Fleet, rack: string, total: number): void {
  const [provider, inventory] = [`pool-${rack}`, inventoryOf({ DISK_GB: total })];
  fleet.apply({ type: 'provider', provider, shared: true, inventory, topology: { rack } }, true);
  fleet.apply({ type: 'membership', aggregate: rack, provider }, true);
}

function addHost(
  fleet: Fleet,
  provider: string,
  racks: readonly string[],
  random: Rng,
  has: (feature: Feature) => boolean,
): void {
  const rack = random.pick(racks);
  const randomInventory = (min: number): Inventory =>
    inventoryOf({ VCPU: random.between(min, 2 * min), MEMORY_MB: 1024 * random.between(min, 2 * min) });
  const children = [0, 1].map((node) => ({ provider: `${provider}/${node}`, inventory: randomInventory(3) }));
  const disk = has('pools') && random.chance(0.3) ? inventoryOf({ DISK_GB: 3 }) : {};
  const supply = has('NUMA') ? { children, inventory: disk } : { inventory: { ...randomInventory(5), ...disk } };
  fleet.apply({ type: 'provider', provider, topology: random.chance(0.9) ? { rack } : {}, ...supply }, true);
  for (const aggregate of [rack, ...random.subset(racks, 1 / racks.length)])
    fleet.apply({ type: 'membership', aggregate, provider }, true);
  if (random.chance(0.5))
    fleet.apply({ type: 'capabilities', provider, source: null, capabilities: ['hw:fast'] }, true);
  if (has('limits') && random.chance(0.15)) fleet.apply({ type: 'condition', provider, status: 'disabled' }, true);
}

function randomDefinition(random: Rng, racks: readonly string[], has: (feature: Feature) => boolean): Definition {
  const compute = { VCPU: random.between(1, 5), MEMORY_MB: 1024 * random.between(1, 4) };
  const disk = has('pools') && random.chance(0.7) ? { DISK_GB: random.between(1, 3) } : undefined;
  return {
    resources: { ...(!has('NUMA') && compute), ...disk },
    ...(has('NUMA') && { parts: [{ resources: compute, count: random.pick([1, 1, 2]) }] }),
    ...(has('near') && { near: [...new Set(random.times(1, 2, () => `pool-${random.pick(racks)}`))] }),
    ...(has('prefer') && { capabilities: { [random.pick(['prefer', 'prefer', 'require'])]: ['hw:fast'] } }),
  };
}

/**
 * One group for the whole batch. The cost of a soft partition rule depends on the order of its members, and the solver
 * is exact only between new and existing members. So a soft rule puts these into two partitions.
 */
function randomRule(random: Rng, soft: boolean): (isOld: boolean) => GroupRule {
  const policy = random.pick(['affinity', 'anti-affinity', 'partition'] as const);
  const terms = { name: 'g', policy, soft, level: random.pick(['host', 'rack']) };
  const max = policy === 'anti-affinity' ? random.between(1, 2) : 1;
  if (policy !== 'partition') return () => ({ ...terms, max });
  return (isOld) => ({ ...terms, partition: soft ? String(isOld) : random.pick(['a', 'b', 'c']) });
}
