// Times single engine decisions. Each includes the cache updates for the fleet changes since the previous one.
import type { Definition } from '@berth/api';
import { type Fleet, type Host, type Needs, needsOf } from '@berth/state';
import type { SyntheticDataset } from '../datasets/synthetic.ts';
import { BenchFleet, inventoryOf } from './bench-fleet.ts';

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
/** Sizes for each of the 24 shapes: in total far more shapes than the engine caches rankings for. */
const DISTINCT_SIZES = 1000;

/** Makes and applies one decision. Returns the milliseconds that the decision alone took. */
export type Step = () => number;

/** Returns the mean microseconds per decision over `SAMPLE_MS`. */
export function sample(step: Step): number {
  const end = performance.now() + SAMPLE_MS;
  let [spentMs, steps] = [0, 0];
  for (; performance.now() < end; steps++) spentMs += step();
  return (1000 * spentMs) / steps;
}

function timed<Value>(definition: Definition, decide: (needs: Needs) => Value): [Value, number] {
  const start = performance.now();
  const answer = decide(needsOf(definition));
  return [answer, performance.now() - start];
}

/** Each step boots one workload and releases a random one. */
function churn(bench: BenchFleet, next: () => Definition): Step {
  return () => {
    const definition = next();
    const [placements, ms] = timed(definition, (needs) => bench.engine.find(needs, 1));
    if (!placements) throw new Error(`found no host for ${JSON.stringify(definition)}`);
    bench.addWorkload(definition, placements);
    bench.releaseRandom();
    return ms;
  };
}

export function plainBoots(dataset: SyntheticDataset): Step {
  const bench = new BenchFleet(dataset);
  return churn(bench, () => bench.random.pick(dataset.shapes));
}

/** Times a scan of all hosts, and throws unless the engine chooses an equally good host. */
export function fullScan(dataset: SyntheticDataset): Step {
  const bench = new BenchFleet(dataset);
  return () => {
    const shape = bench.random.pick(dataset.shapes);
    const [min, ms] = timed(shape, () => minUtilization(bench.fleet, shape));
    const placements = bench.engine.find(needsOf(shape), 1) ?? [];
    const share = utilizationAfter(bench.fleet.hosts.get(placements[0]?.host ?? '') as Host, shape);
    if (share > min + 1e-9) throw new Error(`the engine chose a share of ${share}, but the best is ${min}`);
    bench.addWorkload(shape, placements);
    bench.releaseRandom();
    return ms;
  };
}

export function antiAffinity(dataset: SyntheticDataset): Step {
  const bench = new BenchFleet(dataset);
  let boots = 0;
  return churn(bench, () => ({
    ...bench.random.pick(dataset.shapes),
    groups: [{ name: `group-${Math.floor(boots++ / GROUP_SIZE)}`, policy: 'anti-affinity' }],
  }));
}

/** Every host has eight GPUs as child providers. The 24 shapes request from a fraction of a GPU up to eight. */
export function gpuTrees(dataset: SyntheticDataset): Step {
  const bench = new BenchFleet({ ...dataset, instances: [] });
  for (const { name: provider, inventory } of dataset.machines) {
    const children = Array.from({ length: GPUS }, (_, gpu) => ({
      provider: `${provider}/gpu${gpu}`,
      inventory: inventoryOf({ GPU_MILLI: 1000 }),
    }));
    bench.put({ type: 'provider', provider, inventory: inventoryOf(inventory), children });
  }
  const shapes = dataset.shapes.map((shape, index): Definition => {
    const [count, GPU_MILLI] = GPU_SHAPES[index % GPU_SHAPES.length] ?? [1, 1];
    return { ...shape, parts: [{ count, resources: { GPU_MILLI } }] };
  });
  const strategy = (name: 'pack' | 'spread'): void => bench.put({ type: 'policy', policy: { strategy: name } });
  // `spread` would leave no host with eight free GPUs.
  strategy('pack');
  for (let boots = 0; boots < 2 * dataset.machines.length; boots++) {
    const definition = bench.random.pick(shapes);
    bench.addWorkload(definition, bench.engine.find(needsOf(definition), 1) ?? []);
  }
  return churn(bench, () => bench.random.pick(shapes));
}

function fullFleet(dataset: SyntheticDataset): BenchFleet {
  const bench = new BenchFleet(dataset);
  for (const shape of dataset.shapes.toSorted((a, b) => b.resources.VCPU - a.resources.VCPU)) {
    for (let found = bench.engine.find(needsOf(shape), 1); found; found = bench.engine.find(needsOf(shape), 1))
      bench.addWorkload(shape, found);
  }
  return bench;
}

/** Boots arrive at a full fleet, with one release per four boots. Only the refusals are timed. */
export function refusals(dataset: SyntheticDataset): Step {
  const bench = fullFleet(dataset);
  return () => {
    for (;;) {
      if (bench.random.chance(1 / 4)) bench.releaseRandom();
      const definition = bench.random.pick(dataset.shapes);
      const [decision, ms] = timed(definition, (needs) => bench.engine.findOrExplain(needs, 1));
      if ('reason' in decision) return ms;
      bench.addWorkload(definition, decision.placements);
    }
  };
}

/** On a full fleet, a higher-priority boot selects victims. The victims are then restored, so the fleet stays full. */
export function preemption(dataset: SyntheticDataset): Step {
  const bench = fullFleet(dataset);
  return () => {
    for (;;) {
      const definition = { ...bench.random.pick(dataset.shapes), priority: 1 };
      const [admission, ms] = timed(definition, (needs) => bench.engine.findWithPreemption(needs, 1, 'eviction'));
      if (!admission) throw new Error('found nothing to evict');
      for (const victim of admission.victims) {
        const { definition: victimDefinition = {} } = bench.fleet.workload(victim.workload)?.entity ?? {};
        bench.remove(victim);
        bench.addWorkload(victimDefinition, [victim]);
      }
      if (admission.victims.length > 0) return ms;
      bench.addWorkload({ ...definition, priority: 0 }, admission.placements);
    }
  };
}

export function newShapes(dataset: SyntheticDataset): Step {
  const bench = new BenchFleet(dataset);
  let boots = 0;
  return churn(bench, () => {
    const { resources, capabilities } = bench.random.pick(dataset.shapes);
    return {
      capabilities,
      resources: { ...resources, MEMORY_MB: resources.MEMORY_MB + (++boots % DISTINCT_SIZES) },
    };
  });
}

/** The host's mean utilization after the boot, or infinity if it doesn't fit. Valid only for the synthetic dataset. */
function utilizationAfter({ root, maxInstances }: Host, { resources = {}, capabilities }: Definition): number {
  const isRejected =
    root.occupants >= (maxInstances ?? Number.POSITIVE_INFINITY) ||
    capabilities?.require?.some((name) => !root.capabilities.has(name));
  if (isRejected) return Number.POSITIVE_INFINITY;
  let [sum, classes] = [0, 0];
  for (const name in resources) {
    const share = ((root.used.get(name) ?? 0) + (resources[name] ?? 0)) / (root.supplies.get(name)?.capacity ?? 0);
    if (share > 1) return Number.POSITIVE_INFINITY;
    sum += share;
    classes += 1;
  }
  return sum / classes;
}

function minUtilization(fleet: Fleet, definition: Definition): number {
  let min = Number.POSITIVE_INFINITY;
  for (const host of fleet.hosts.values()) min = Math.min(min, utilizationAfter(host, definition));
  return min;
}
