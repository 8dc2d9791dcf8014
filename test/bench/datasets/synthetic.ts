// The generated fleet and request shapes of the speed benchmarks, as plain data so that every system gets the same.
import { Rng } from '../../harness/rng.ts';

export type Amounts = Readonly<Record<'VCPU' | 'MEMORY_MB' | 'DISK_GB', number>>;

export interface Machine {
  readonly name: string;
  readonly inventory: Amounts;
  readonly capabilities: readonly string[];
  readonly zone: string;
}

interface Aggregate {
  readonly name: string;
  readonly hosts: readonly string[];
  readonly maxInstances: number;
  readonly maxIoOps: number;
}

export interface Shape {
  readonly resources: Amounts;
  readonly capabilities?: { readonly require: string[] };
}

/** An instance that is running before the measurement starts. */
export interface RunningInstance {
  readonly name: string;
  readonly host: string;
  readonly shape: Shape;
}

export interface SyntheticDataset {
  readonly machines: readonly Machine[];
  readonly aggregates: readonly Aggregate[];
  readonly shapes: readonly Shape[];
  readonly instances: readonly RunningInstance[];
}

export interface DatasetOptions {
  readonly hosts: number;
  readonly aggregates?: number;
  /** The mean fraction of cores in use. */
  readonly utilization?: number;
  /** Instances beyond this number are dropped at random. */
  readonly maxInstances?: number;
  readonly seed?: number;
}

const GB = 1024;
const MODELS: readonly Amounts[] = [
  { VCPU: 32, MEMORY_MB: 192 * GB, DISK_GB: 1000 },
  { VCPU: 64, MEMORY_MB: 256 * GB, DISK_GB: 2000 },
  { VCPU: 96, MEMORY_MB: 512 * GB, DISK_GB: 4000 },
  { VCPU: 128, MEMORY_MB: 768 * GB, DISK_GB: 4000 },
];
const CAPABILITIES = Array.from({ length: 20 }, (_, index) => `hw:feature:f${index}`);
const CAPABILITIES_PER_HOST = 10;
const ZONES = ['a', 'b', 'c'];
const AGGREGATES_PER_HOST = 2;
const CORES = [1, 2, 4, 6, 8, 12];
const GB_PER_CORE = [2, 3, 4, 8];
/** Each host's utilization is within this distance of the mean. */
const UTILIZATION_SPREAD = 0.1;

/** The default utilization gives about ten instances per host. */
export function generateDataset({
  hosts,
  aggregates = 100,
  utilization = 0.7,
  maxInstances,
  seed = 1,
}: DatasetOptions): SyntheticDataset {
  const random = new Rng(seed);
  const shapes = shapesOf(random);
  const machines = Array.from({ length: hosts }, (_, index) => ({
    name: `host-${index}`,
    inventory: random.pick(MODELS),
    capabilities: random.shuffle(CAPABILITIES).slice(0, CAPABILITIES_PER_HOST).sort(),
    zone: random.pick(ZONES),
  }));
  const instances: RunningInstance[] = [];
  for (const machine of machines) {
    const share = utilization * (1 + (UTILIZATION_SPREAD * random.between(-100, 100)) / 70);
    for (const shape of fill(machine, share, shapes, random))
      instances.push({ name: `resident-${instances.length}`, host: machine.name, shape });
  }
  const kept = maxInstances === undefined ? instances : random.shuffle(instances).slice(0, maxInstances);
  return { machines, shapes, instances: kept, aggregates: aggregatesOf(aggregates, machines, random) };
}

/** Returns 24 shapes, a quarter of which require capabilities. */
function shapesOf(random: Rng): Shape[] {
  const sizes = CORES.flatMap((VCPU) =>
    GB_PER_CORE.map((perCore) => ({ VCPU, MEMORY_MB: VCPU * perCore * GB, DISK_GB: VCPU * 20 })),
  );
  return random.shuffle(sizes).map((resources, index) => {
    const require = random.shuffle(CAPABILITIES).slice(0, random.between(1, 2)).sort();
    return index % 4 === 0 ? { resources, capabilities: { require } } : { resources };
  });
}

/** Picks random shapes until the next would take the host further from its target utilization. */
function fill({ inventory, capabilities }: Machine, share: number, shapes: readonly Shape[], random: Rng): Shape[] {
  const suitable = shapes.filter(
    (shape) => shape.capabilities?.require.every((name) => capabilities.includes(name)) ?? true,
  );
  const taken: Shape[] = [];
  for (let [cores, memory] = [0, 0]; ; ) {
    const shape = random.pick(suitable);
    const { VCPU, MEMORY_MB } = shape.resources;
    if (cores + VCPU / 2 > share * inventory.VCPU) return taken;
    [cores, memory] = [cores + VCPU, memory + MEMORY_MB];
    if (cores > inventory.VCPU || memory > inventory.MEMORY_MB) return taken;
    taken.push(shape);
  }
}

function aggregatesOf(count: number, machines: readonly Machine[], random: Rng): Aggregate[] {
  const members = Array.from({ length: count }, () => new Set<string>());
  for (const { name } of count > 0 ? machines : [])
    for (let step = 0; step < AGGREGATES_PER_HOST; step++) random.pick(members).add(name);
  return members.map((hosts, index) => ({
    name: `aggregate-${index}`,
    hosts: [...hosts],
    maxInstances: random.between(30, 60),
    maxIoOps: random.between(30, 60),
  }));
}
