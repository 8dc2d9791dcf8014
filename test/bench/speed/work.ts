// The fleet and the requests of every measure, as plain data, so that each peer gets the same.
import { Dice } from '../../peers/dice.ts';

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

/** An instance that runs before the measure starts. */
export interface Resident {
  readonly name: string;
  readonly host: string;
  readonly shape: Shape;
}

export interface Work {
  readonly machines: readonly Machine[];
  readonly aggregates: readonly Aggregate[];
  readonly shapes: readonly Shape[];
  readonly residents: readonly Resident[];
}

export interface Recipe {
  readonly hosts: number;
  readonly aggregates?: number;
  /** The mean share of the cores that is in use. */
  readonly fullness?: number;
  /** Above this many, residents are dropped at random. */
  readonly mostResidents?: number;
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
const CAPABILITIES_OF_A_HOST = 10;
const ZONES = ['a', 'b', 'c'];
const AGGREGATES_OF_A_HOST = 2;
const CORES = [1, 2, 4, 6, 8, 12];
const GB_PER_CORE = [2, 3, 4, 8];
/** Each host's fullness lies within this of the mean. */
const SCATTER = 0.1;

/** At the default fullness there are about ten residents to a host. */
export function workOf({ hosts, aggregates = 100, fullness = 0.7, mostResidents, seed = 1 }: Recipe): Work {
  const dice = new Dice(seed);
  const shapes = shapesOf(dice);
  const machines = Array.from({ length: hosts }, (_, index) => ({
    name: `host-${index}`,
    inventory: dice.pick(MODELS),
    capabilities: dice.shuffle(CAPABILITIES).slice(0, CAPABILITIES_OF_A_HOST).sort(),
    zone: dice.pick(ZONES),
  }));
  const residents: Resident[] = [];
  for (const machine of machines) {
    const share = fullness * (1 + (SCATTER * dice.between(-100, 100)) / 70);
    for (const shape of fill(machine, share, shapes, dice))
      residents.push({ name: `resident-${residents.length}`, host: machine.name, shape });
  }
  const kept = mostResidents === undefined ? residents : dice.shuffle(residents).slice(0, mostResidents);
  return { machines, shapes, residents: kept, aggregates: aggregatesOf(aggregates, machines, dice) };
}

/** 24 of them, a quarter with capabilities. */
function shapesOf(dice: Dice): Shape[] {
  const sizes = CORES.flatMap((VCPU) =>
    GB_PER_CORE.map((perCore) => ({ VCPU, MEMORY_MB: VCPU * perCore * GB, DISK_GB: VCPU * 20 })),
  );
  return dice.shuffle(sizes).map((resources, index) => {
    const require = dice.shuffle(CAPABILITIES).slice(0, dice.between(1, 2)).sort();
    return index % 4 === 0 ? { resources, capabilities: { require } } : { resources };
  });
}

/** Draws shapes until one would take the host further from its share than it is. */
function fill(
  { inventory, capabilities }: Machine,
  share: number,
  shapes: readonly Shape[],
  dice: Dice,
): Shape[] {
  const suitable = shapes.filter(
    (shape) => shape.capabilities?.require.every((name) => capabilities.includes(name)) ?? true,
  );
  const taken: Shape[] = [];
  for (let [cores, memory] = [0, 0]; ; ) {
    const shape = dice.pick(suitable);
    const { VCPU, MEMORY_MB } = shape.resources;
    if (cores + VCPU / 2 > share * inventory.VCPU) return taken;
    [cores, memory] = [cores + VCPU, memory + MEMORY_MB];
    if (cores > inventory.VCPU || memory > inventory.MEMORY_MB) return taken;
    taken.push(shape);
  }
}

function aggregatesOf(count: number, machines: readonly Machine[], dice: Dice): Aggregate[] {
  const members = Array.from({ length: count }, () => new Set<string>());
  for (const { name } of count > 0 ? machines : [])
    for (let turn = 0; turn < AGGREGATES_OF_A_HOST; turn++) dice.pick(members).add(name);
  return members.map((hosts, index) => ({
    name: `aggregate-${index}`,
    hosts: [...hosts],
    maxInstances: dice.between(30, 60),
    maxIoOps: dice.between(30, 60),
  }));
}
