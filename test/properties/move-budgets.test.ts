import { type Result, startReports } from '@berth/api';
import { audit } from '@berth/audit';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { Rng } from '../harness/rng.ts';

const SEEDS = Number(process.env.BUDGET_SEEDS ?? 20);
/** In it, two workloads of a drain compete for the room that only one can reserve. */
const CONTESTED_ROOM_SEED = 329;
const HOSTS = ['h1', 'h2', 'h3', 'h4', 'h5'];
const WORKLOADS = [...'abcdef'];
const MAX_WAVES = 100;
const GROUPS = [
  { name: 'spread', policy: 'anti-affinity', soft: true },
  { name: 'two-a-host', policy: 'anti-affinity', max: 2 },
  { name: 'rack', policy: 'affinity', level: 'rack' },
  { name: 'host', policy: 'affinity' },
];

function inventory(provider: string, rng: Rng): object {
  return {
    type: 'provider.inventory',
    provider,
    inventory: { VCPU: rng.between(4, 12) },
    topology: { rack: provider < 'h3' ? 'r1' : 'r2' },
  };
}

function boot(workload: string, rng: Rng): object {
  const maxMoving = () => rng.pick([undefined, 1, 1, 2]);
  const groups = rng.subset(GROUPS, 0.2).map((rule) => ({ ...rule, maxMoving: maxMoving() }));
  const size = { count: rng.between(1, 4), resources: { VCPU: rng.between(1, 2) } };
  return { type: 'boot', workload, ...size, groups, maxMoving: maxMoving(), wait: rng.chance(0.3) };
}

async function disturbance(cluster: VirtualCluster, rng: Rng): Promise<object[]> {
  const [provider, workload] = [rng.pick(HOSTS), rng.pick(WORKLOADS)];
  const starts = startReports(await cluster.workloads());
  return rng.pick([
    starts,
    rng.subset(starts, 0.5),
    rng.subset(starts, 0.3).map((report) => ({ ...report, type: 'instance.failed' })),
    [{ type: 'rebalance', goal: rng.pick(['pack', 'spread', 'load']) }],
    [{ type: 'rebalance', goal: 'spread' }],
    [{ type: 'provider.set', provider, status: rng.pick(['draining', 'draining', 'enabled']) }],
    [{ type: 'provider.heartbeat', provider, load: { cpu: rng.pick([0.1, 0.95]) } }],
    [
      rng.pick([
        boot(workload, rng),
        { type: 'release', workload },
        { type: 'move', workload },
        inventory(provider, rng),
      ]),
    ],
  ]);
}

/** Completes all starts and moves, until there are none. */
async function settle(cluster: VirtualCluster): Promise<void> {
  for (let wave = 0; wave < MAX_WAVES; wave++) {
    const starts = startReports(await cluster.workloads());
    if (starts.length === 0) return;
    await cluster.sendTogether(starts);
  }
  expect.fail('the moves never end');
}

test('among random events, moves keep to their budgets, none is forgotten, and every rebalance ends', async () => {
  let laterMoves = 0;
  for (const seed of [...Array(SEEDS).keys(), CONTESTED_ROOM_SEED]) {
    const [rng, cluster] = [new Rng(seed), await startVirtualCluster()];
    try {
      const policy = { strategy: 'pack', overCapacity: 'shed', maxMovesPerHost: rng.pick([1, 8]), autoRebalance: true };
      await cluster.sendTogether([{ type: 'policy.set', policy }, ...HOSTS.map((name) => inventory(name, rng))]);
      const results: Result[] = await cluster.sendTogether(WORKLOADS.map((name) => boot(name, rng)));
      await settle(cluster);
      for (let round = 0; round < 20; round++) {
        results.push(...(await cluster.sendTogether(await disturbance(cluster, rng))));
        await cluster.advance(rng.pick([0, 0, 0, 100]));
      }
      await cluster.sendOne({ type: 'policy.set', policy: { autoRebalance: false } });
      await settle(cluster);
      await cluster.restart('scheduler');
      expect(startReports(await cluster.workloads()), `seed ${seed}`).toEqual([]);
      for (let hour = 0; hour < 3; hour++) {
        await cluster.advance(3600);
        await settle(cluster);
      }

      results.push(...cluster.takeNotifications());
      const begun = results.filter(({ status, before }) => status === 'moving' && before);
      const ended = results.filter(({ status }) => status === 'rebalanced');
      expect(ended.map(({ id }) => id).sort(), `seed ${seed}`).toEqual(begun.map(({ id }) => id).sort());
      expect((await audit(cluster.log, cluster.view, NEVER_ABORTED)).violations, `seed ${seed}`).toEqual([]);
      laterMoves += begun.flatMap(({ moves = [] }) => moves.filter(({ claim }) => !claim)).length;
    } finally {
      await cluster.stop();
    }
  }
  expect(laterMoves).toBeGreaterThan(SEEDS);
});
