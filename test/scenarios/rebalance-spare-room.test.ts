import { withVirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { boot, host, policy } from './cluster.fixture.ts';

/** On these fleets, the best plan without spare room has a move that the spare room forbids. */
const SEEDS = [55, 66, 235, 263, 280];

test.for(SEEDS)('with spare room, pack moves nothing off a host that it leaves in use (seed %i)', (seed) =>
  withVirtualCluster({}, async (cluster) => {
    const rng = new Rng(seed);
    const length = rng.between(4, 8);
    await cluster.sendTogether([
      policy({ spare: { level: rng.pick(['rack', 'rack', 'host']), count: 1 } }),
      ...Array.from({ length }, (_, index) =>
        host(`h${index}`, rng.pick([4, 8, 8, 16]), { topology: { rack: `r${rng.between(0, 2)}` } }),
      ),
    ]);
    for (let index = 0; index < 14; index++)
      await cluster.sendOne(boot(`w${index}`, rng.pick([1, 1, 2, 3, 5]), { preemptible: false }));
    await cluster.startAll();

    const { moves = [] } = await cluster.sendOne({ type: 'rebalance', goal: 'pack' });

    const inUse = (await cluster.startAll()).flatMap(({ instances }) => instances.map((each) => each.host));
    const makesRoom = (from: string): boolean => moves.some(({ to }) => to === from);
    expect(moves.filter(({ from }) => inUse.includes(from) && !makesRoom(from))).toEqual([]);
  }),
);
