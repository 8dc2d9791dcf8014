import { runAtOnce } from '@berth/base';
import { survivalOf } from '@berth/engine';
import { failEach, fleetOf, withVirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';

const FIRST_SEED = Number(process.env.SPARE_FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SPARE_SEEDS ?? 8);

function randomFleet(rng: Rng) {
  const hosts = rng.times(5, 10, (index) => {
    const provider = `h${index}`;
    const rack = index % 4;
    const amounts = { VCPU: rng.pick([6, 8, 12]), MEMORY_MB: rng.pick([8, 12, 16]) };
    const nodes = rng.chance(0.3) ? [0, 1] : [];
    return {
      type: 'provider.inventory',
      provider,
      topology: { rack: `r${rack}`, zone: `z${rack % 3}` },
      capabilities: rng.subset(['storage:ssd'], 0.7),
      inventory: nodes.length > 0 ? {} : amounts,
      children: [
        ...nodes.map((node) => ({
          provider: `${provider}-n${node}`,
          capabilities: ['hw:numa:node'],
          inventory: { VCPU: amounts.VCPU / 2, MEMORY_MB: amounts.MEMORY_MB / 2 },
        })),
        ...rng.times(0, 2, (gpu) => ({ provider: `${provider}-g${gpu}`, inventory: { GPU_MILLI: 1000 } })),
      ],
    };
  });
  const names = hosts.map(({ provider }) => provider);
  const pools = ['p0', 'p1'].flatMap((pool, index) => [
    {
      type: 'provider.inventory',
      provider: pool,
      shared: true,
      inventory: { DISK_GB: 1000 },
      topology: rng.chance(0.5) ? { rack: `r${index}`, zone: `z${index}` } : {},
    },
    { type: 'aggregate.set', aggregate: pool, providers: [pool, ...rng.subset(names, 0.8)] },
  ]);
  const limit = {
    type: 'aggregate.set',
    aggregate: 'few',
    providers: rng.subset(names, 0.3),
    metadata: { max_instances_per_host: 3 },
  };
  return { hosts, messages: [...hosts, ...pools, limit] };
}

function randomRequest(rng: Rng, index: number) {
  const workload = `w${rng.between(0, index)}`;
  const resources = { VCPU: rng.between(1, 5), MEMORY_MB: rng.between(1, 6) };
  const rules = [
    { name: 'apart', policy: 'anti-affinity' },
    { name: 'racks', policy: 'anti-affinity', level: 'rack', max: 2 },
    { name: 'rack', policy: 'affinity', level: 'rack' },
    { name: 'host', policy: 'affinity' },
    { name: 'parts', policy: 'partition', level: 'rack', partition: rng.pick(['a', 'b']) },
  ];
  if (rng.chance(0.25))
    return rng.pick([
      { type: 'release', workload },
      { type: 'update', workload, count: rng.between(1, 4) },
      { type: 'update', workload, preemptible: false },
      { type: 'resize', workload, resources },
      { type: 'move', workload },
      { type: 'rebalance', goal: rng.pick(['pack', 'spread']) },
    ]);
  return {
    type: 'boot',
    workload: `w${index}`,
    count: rng.pick([1, 1, 1, 2, 3]),
    resources: { ...resources, ...(rng.chance(0.15) && { DISK_GB: 10 }) },
    parts: rng.chance(0.15) ? [{ resources: { GPU_MILLI: rng.pick([500, 1000]) } }] : [],
    capabilities: { require: rng.subset(['storage:ssd'], 0.15) },
    groups: rng.chance(0.35) ? [rng.pick(rules)] : [],
    gang: rng.chance(0.1),
    wait: rng.chance(0.1),
    preemptible: rng.chance(0.35),
    priority: rng.between(-1, 2),
  };
}

/** Builds a seed's cell, and passes it to `work`. */
function withCell<Result>(seed: number, work: (cell) => Promise<Result>) {
  const rng = new Rng(seed);
  const spare = rng.pick([
    { level: 'host' },
    { level: 'host' },
    { level: 'rack' },
    { level: 'zone' },
    { level: 'host', count: 2 },
    { level: 'rack', count: 2 },
  ]);
  const { hosts, messages } = randomFleet(rng);
  return withVirtualCluster({}, async (cluster) => {
    const policy = { spare, strategy: rng.pick(['spread', 'pack']) };
    const setUp = await cluster.sendTogether([{ type: 'policy.set', policy }]);
    for await (const result of cluster.send(messages)) setUp.push(result);
    expect(setUp.filter(({ status }) => status !== 'applied')).toEqual([]);
    const results = [];
    for (let index = 0; index < 40; index++) {
      const result = await cluster.sendOne(randomRequest(rng, index));
      if (result.status === 'moving') await cluster.startAll();
      results.push(result);
    }
    return work({ cluster, spare, hosts, messages, results, workloads: await cluster.startAll() });
  });
}

const keptIn = (workloads) =>
  Object.fromEntries(
    workloads.flatMap((each) => (each.preemptible === false ? [[each.workload, each.instances.length]] : [])),
  );

test('all that is not preemptible runs again after each loss that the policy names', { timeout: 600_000 }, async () => {
  const seen = { losses: 0, restarts: 0, evictions: 0, refusals: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const { spare, messages, results } = await withCell(seed, async (cell) => cell);
    seen.refusals += results.filter(({ reason }) => reason?.message.includes('spare room')).length;
    const providers = messages.filter(
      ({ type, shared }) => type === 'provider.inventory' && !(shared && spare.level === 'host'),
    );
    const domainOf = ({ provider, topology }) => (spare.level === 'host' ? provider : topology[spare.level]);
    const domains = [...new Set(providers.map(domainOf))].filter(Boolean);
    const pairs = domains.flatMap((one, at) => domains.slice(0, at).map((other) => [one, other]));
    for (const lost of spare.count ? new Rng(seed).shuffle(pairs).slice(0, 6) : domains.map((one) => [one])) {
      await withCell(seed, async ({ cluster, workloads }) => {
        const fenced = providers.filter((each) => lost.includes(domainOf(each))).map(({ provider }) => provider);
        cluster.takeNotifications();
        await cluster.sendOne({ type: 'provider.set', providers: fenced, status: 'fenced' });
        const [before, after] = [keptIn(workloads), keptIn(await cluster.startAll())];
        const stranded = Object.keys(before).filter((name) => after[name] < before[name]);
        expect.soft(stranded, `seed ${seed}, after the loss of ${lost}`).toEqual([]);
        const codes = cluster.takeNotifications().map(({ reason }) => reason?.code);
        seen.losses += 1;
        seen.restarts += codes.filter((code) => code === 'host-down').length;
        seen.evictions += codes.filter((code) => code === 'preempted').length;
      });
    }
  }
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(SEEDS);
});

test('services that start from the ledger alone find the room too, and the status says so', {
  timeout: 600_000,
}, async () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const [snapshot, { level, count }] = await withCell(seed, async ({ cluster, spare }) => [
      await cluster.snapshot(),
      spare,
    ]);
    expect.soft(runAtOnce(survivalOf(fleetOf(snapshot), level, count)).survives, `seed ${seed}`).toBe(true);
    for await (const { name, stranded } of failEach(snapshot, level))
      expect.soft(stranded, `seed ${seed}, ${name}`).toBe(0);
  }
});
