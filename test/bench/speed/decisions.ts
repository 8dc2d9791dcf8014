// What one decision of the engine costs. Each takes in the changes since the last, so that work is counted too.
import type { Definition } from '@berth/contracts';
import { type Host, type Needs, needsOf } from '@berth/fleet';
import { BenchFleet, inventoryOf } from './bench-fleet.ts';
import { leastShare, shareAfter } from './plain-scan.ts';
import type { Work } from './work.ts';

const SAMPLE_MS = 300;
const GPUS = 8;
const GPU_SHAPES = [
  [1, 250],
  [1, 500],
  [1, 1000],
  [2, 1000],
  [4, 1000],
  [8, 1000],
] as const;
const GROUP_SIZE = 3;
/** For each of the 24 shapes: far more in all than the engine keeps rankings for. */
const DISTINCT_SIZES = 1000;

/** Makes one decision and what follows from it, and gives the milliseconds that the decision took. */
export type Turn = () => number;

/** Microseconds for each decision, over one sample. */
export function sample(turn: Turn): number {
  const end = performance.now() + SAMPLE_MS;
  let [spentMs, turns] = [0, 0];
  for (; performance.now() < end; turns++) spentMs += turn();
  return (1000 * spentMs) / turns;
}

function timed<Answer>(definition: Definition, decide: (needs: Needs) => Answer): [Answer, number] {
  const start = performance.now();
  const answer = decide(needsOf(definition));
  return [answer, performance.now() - start];
}

/** A boot, and a release at random. */
function churn(bench: BenchFleet, next: () => Definition): Turn {
  return () => {
    const definition = next();
    const [placements, ms] = timed(definition, (needs) => bench.engine.find(needs, 1));
    if (!placements) throw new Error(`found no room for ${JSON.stringify(definition)}`);
    bench.settle(definition, placements);
    bench.releaseAny();
    return ms;
  };
}

export function plain(work: Work): Turn {
  const bench = new BenchFleet(work);
  return churn(bench, () => bench.dice.pick(work.shapes));
}

/** Times the scan, and throws unless the engine chooses as good a host. */
export function scanned(work: Work): Turn {
  const bench = new BenchFleet(work);
  return () => {
    const shape = bench.dice.pick(work.shapes);
    const [least, ms] = timed(shape, () => leastShare(bench.fleet, shape));
    const placements = bench.engine.find(needsOf(shape), 1) ?? [];
    const share = shareAfter(bench.fleet.hosts.get(placements[0]?.host ?? '') as Host, shape);
    if (share > least + 1e-9)
      throw new Error(`the engine chose a share of ${share}, but ${least} was to be had`);
    bench.settle(shape, placements);
    bench.releaseAny();
    return ms;
  };
}

export function antiAffinity(work: Work): Turn {
  const bench = new BenchFleet(work);
  let boots = 0;
  return churn(bench, () => ({
    ...bench.dice.pick(work.shapes),
    groups: [{ name: `group-${Math.floor(boots++ / GROUP_SIZE)}`, policy: 'anti-affinity' }],
  }));
}

/** Every host has eight GPUs as its children. The 24 shapes ask for a part of one, or for up to eight. */
export function gpuTrees(work: Work): Turn {
  const bench = new BenchFleet({ ...work, residents: [] });
  for (const { name: provider, inventory } of work.machines) {
    const children = Array.from({ length: GPUS }, (_, gpu) => ({
      provider: `${provider}/gpu${gpu}`,
      inventory: inventoryOf({ GPU_MILLI: 1000 }),
    }));
    bench.put({ type: 'provider', provider, inventory: inventoryOf(inventory), children });
  }
  const shapes = work.shapes.map((shape, index): Definition => {
    const [count, GPU_MILLI] = GPU_SHAPES[index % GPU_SHAPES.length] ?? [1, 1];
    return { ...shape, parts: [{ count, resources: { GPU_MILLI } }] };
  });
  const strategy = (name: 'pack' | 'spread'): void =>
    bench.put({ type: 'policy', policy: { strategy: name } });
  // Spread would leave no host with eight free.
  strategy('pack');
  for (let boots = 0; boots < 2 * work.machines.length; boots++) {
    const definition = bench.dice.pick(shapes);
    bench.settle(definition, bench.engine.find(needsOf(definition), 1) ?? []);
  }
  return churn(bench, () => bench.dice.pick(shapes));
}

function filled(work: Work): BenchFleet {
  const bench = new BenchFleet(work);
  for (const shape of work.shapes.toSorted((a, b) => b.resources.VCPU - a.resources.VCPU)) {
    for (
      let found = bench.engine.find(needsOf(shape), 1);
      found;
      found = bench.engine.find(needsOf(shape), 1)
    )
      bench.settle(shape, found);
  }
  return bench;
}

/** Boots keep coming, and one instance leaves for every four of them. Only the refusals are timed. */
export function refusals(work: Work): Turn {
  const bench = filled(work);
  return () => {
    for (;;) {
      if (bench.dice.chance(1 / 4)) bench.releaseAny();
      const definition = bench.dice.pick(work.shapes);
      const [decision, ms] = timed(definition, (needs) => bench.engine.place(needs, 1));
      if ('reason' in decision) return ms;
      bench.settle(definition, decision.placements);
    }
  };
}

/** On a full fleet, a boot of higher priority evicts. It then leaves, and its victims come back. */
export function preemption(work: Work): Turn {
  const bench = filled(work);
  return () => {
    for (;;) {
      const definition = { ...bench.dice.pick(work.shapes), priority: 1 };
      const [admission, ms] = timed(definition, (needs) => bench.engine.admit(needs, 1, 'eviction'));
      if (!admission) throw new Error('found nothing to evict');
      for (const victim of admission.victims) {
        const { definition: theirs = {} } = bench.fleet.workload(victim.workload)?.entity ?? {};
        bench.remove(victim);
        bench.settle(theirs, [victim]);
      }
      if (admission.victims.length > 0) return ms;
      bench.settle({ ...definition, priority: 0 }, admission.placements);
    }
  };
}

export function newShapes(work: Work): Turn {
  const bench = new BenchFleet(work);
  let boots = 0;
  return churn(bench, () => {
    const { resources, capabilities } = bench.dice.pick(work.shapes);
    return {
      capabilities,
      resources: { ...resources, MEMORY_MB: resources.MEMORY_MB + (++boots % DISTINCT_SIZES) },
    };
  });
}
