import type { Definition, GroupRule, Inventory, PolicySettings } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { Fleet, needsOf } from '@berth/fleet';
import type { Batch, Job } from '@berth/solver';
import type { Dice } from '../../peers/dice.ts';

export const FEATURES = [
  'priorities',
  'near',
  'prefer',
  'groups',
  'soft groups',
  'pools',
  'limits',
  'gangs',
  'NUMA',
] as const;
export type Feature = (typeof FEATURES)[number];

export interface Recipe {
  readonly hosts: number;
  readonly instances: number;
  readonly features: readonly Feature[];
  readonly budgetMs: number;
}

export function fleetWith(
  policy: PolicySettings,
  hosts: Readonly<Record<string, Record<string, number>>>,
): Fleet {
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

/** Long enough never to be the limit. */
export function batchOf(fleet: Fleet, jobs: readonly Job[], budgetMs = 30_000): Batch {
  return { fleet, jobs, engine: new Engine(fleet), budgetMs };
}

export function randomBatch(dice: Dice, recipe: Recipe): Batch {
  const has = (feature: Feature): boolean => recipe.features.includes(feature);
  const limits = dice.pick([
    { maxInstancesPerHost: dice.between(1, 3) },
    { maxIoOpsPerHost: dice.between(1, 3) },
  ]);
  const fleet = fleetWith({ strategy: dice.pick(['pack', 'spread']), ...(has('limits') && limits) }, {});
  const racks = Array.from({ length: Math.ceil(recipe.hosts / 2) }, (_, rack) => `r${rack}`);
  const rule = randomRule(dice, has('soft groups'));
  for (const rack of racks) addPool(fleet, rack, has('pools') ? dice.between(2, 8) : 0);
  for (let host = 0; host < recipe.hosts; host++) addHost(fleet, `h${host}`, racks, dice, has);
  const isGrouped = (): boolean => (has('groups') || has('soft groups')) && dice.chance(0.6);
  for (const host of dice.some([...fleet.hosts.values()], 0.3)) {
    const allocations = { [host.providers.at(-1)?.name ?? '']: { VCPU: dice.between(1, 3) } };
    const { memberships } = needsOf(isGrouped() ? { groups: [rule(true)] } : {});
    fleet.hold({ host: host.name, allocations, state: dice.pick(['running', 'starting']) }, memberships);
  }
  const jobs: Job[] = [];
  for (let left = recipe.instances; left > 0; left -= jobs.at(-1)?.count ?? 0) {
    const definition = {
      ...randomDefinition(dice, racks, has),
      ...(isGrouped() && { groups: [rule(false)] }),
    };
    const count = has('gangs') ? dice.between(1, Math.min(3, left)) : 1;
    jobs.push(jobOf(definition, has('priorities') ? dice.between(-1, 1) : 0, count));
  }
  return batchOf(
    fleet,
    jobs.sort((a, b) => priorityOf(b) - priorityOf(a)),
    recipe.budgetMs,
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
  dice: Dice,
  has: (feature: Feature) => boolean,
): void {
  const rack = dice.pick(racks);
  const stock = (least: number): Inventory =>
    inventoryOf({ VCPU: dice.between(least, 2 * least), MEMORY_MB: 1024 * dice.between(least, 2 * least) });
  const children = [0, 1].map((node) => ({ provider: `${provider}/${node}`, inventory: stock(3) }));
  const disk = has('pools') && dice.chance(0.3) ? inventoryOf({ DISK_GB: 3 }) : {};
  const supply = has('NUMA') ? { children, inventory: disk } : { inventory: { ...stock(5), ...disk } };
  fleet.apply({ type: 'provider', provider, topology: dice.chance(0.9) ? { rack } : {}, ...supply }, true);
  for (const aggregate of [rack, ...dice.some(racks, 1 / racks.length)])
    fleet.apply({ type: 'membership', aggregate, provider }, true);
  if (dice.chance(0.5))
    fleet.apply({ type: 'capabilities', provider, source: null, capabilities: ['hw:fast'] }, true);
  if (has('limits') && dice.chance(0.15))
    fleet.apply({ type: 'condition', provider, status: 'disabled' }, true);
}

function randomDefinition(
  dice: Dice,
  racks: readonly string[],
  has: (feature: Feature) => boolean,
): Definition {
  const compute = { VCPU: dice.between(1, 5), MEMORY_MB: 1024 * dice.between(1, 4) };
  const disk = has('pools') && dice.chance(0.7) ? { DISK_GB: dice.between(1, 3) } : undefined;
  return {
    resources: { ...(!has('NUMA') && compute), ...disk },
    ...(has('NUMA') && { parts: [{ resources: compute, count: dice.pick([1, 1, 2]) }] }),
    ...(has('near') && { near: [...new Set(dice.times(1, 2, () => `pool-${dice.pick(racks)}`))] }),
    ...(has('prefer') && { capabilities: { [dice.pick(['prefer', 'prefer', 'require'])]: ['hw:fast'] } }),
  };
}

/**
 * One group for the whole batch. What a soft partition costs depends on the order of its members, and the solver
 * is exact only between the batch and those who were there before; so that is how they are split.
 */
function randomRule(dice: Dice, soft: boolean): (isOld: boolean) => GroupRule {
  const policy = dice.pick(['affinity', 'anti-affinity', 'partition'] as const);
  const terms = { name: 'g', policy, soft, level: dice.pick(['host', 'rack']) };
  const max = policy === 'anti-affinity' ? dice.between(1, 2) : 1;
  if (policy !== 'partition') return () => ({ ...terms, max });
  return (isOld) => ({ ...terms, partition: soft ? String(isOld) : dice.pick(['a', 'b', 'c']) });
}
