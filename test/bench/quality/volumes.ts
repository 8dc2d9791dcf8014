import { Rng } from '../../harness/rng.ts';
import {
  type Amounts,
  type BatchDataset,
  checkPlacements,
  type Location,
  percent,
  type ReportRow,
  sum,
} from './batch-dataset.ts';
import { placeBatch } from './place-batch.ts';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const [HOSTS, HOSTS_PER_RACK, RACKS_PER_ZONE] = [1000, 20, 10];
const [CORES, MAX_FREE_CORES, MEGABYTES_PER_CORE] = [64, 12, 4096];
const VMS = 200;
const SIZES = [1, 2, 4, 8];
const MAX_VOLUMES = 3;
const SETTINGS = { strategy: 'spread', solverBudgetMs: 1000 } as const;

/** Generated data: VMs whose volumes are in the stores of one zone, on hosts with few free cores. */
export async function runVolumes(): Promise<ReportRow> {
  const gains: number[] = [];
  const details: string[] = [];
  for (const seed of SEEDS) {
    const dataset = generateDataset(new Rng(seed));
    const greedy = totalDistance(dataset, (await placeBatch(dataset, { ...SETTINGS, solver: 'greedy' })).hosts);
    const { hosts, elapsedMs } = await placeBatch(dataset, { ...SETTINGS, solver: 'milp' });
    const solved = totalDistance(dataset, hosts);
    gains.push(1 - solved / greedy);
    details.push(
      `seed ${seed}: distance ${solved.toFixed(2)}, greedy ${greedy.toFixed(2)}, ${elapsedMs.toFixed(0)} ms`,
    );
  }
  const min = Math.min(...gains);
  return {
    reached: `${percent(sum(gains) / gains.length)} less distance than greedy (least ${percent(min)})`,
    target: 'no worse on any seed',
    met: min > -1e-9,
    details,
  };
}

function generateDataset(random: Rng): BatchDataset {
  const racks = HOSTS / HOSTS_PER_RACK;
  const machines = Array.from({ length: HOSTS }, (_, index) => ({
    name: `host-${index}`,
    topology: topologyOf(Math.floor(index / HOSTS_PER_RACK)),
    capacity: amountsOf(CORES),
    used: amountsOf(CORES - random.between(0, MAX_FREE_CORES)),
  }));
  const stores = Array.from({ length: racks }, (_, rack) => ({
    name: `store-${rack}`,
    topology: topologyOf(rack),
  }));
  const tasks = Array.from({ length: VMS }, (_, index) => {
    const { zone } = random.pick(stores).topology;
    const inZone = stores.filter(({ topology }) => topology.zone === zone);
    const near = random.shuffle(inZone).slice(0, random.between(1, MAX_VOLUMES));
    return {
      name: `vm-${index}`,
      resources: amountsOf(random.pick(SIZES)),
      near: near.map(({ name }) => name),
    };
  });
  return { machines, stores, tasks };
}

/** Sums each VM's mean distance to its volumes: 1 in the same rack, 2 in the same zone, otherwise 3. */
function totalDistance(dataset: BatchDataset, hosts: ReadonlyMap<string, string>): number {
  const between = ({ topology: a }: Location, { topology: b }: Location): number =>
    1 + Number(a?.rack !== b?.rack) + Number(a?.zone !== b?.zone);
  return sum(
    [...checkPlacements(dataset, hosts)].map(([{ near = [] }, machine]) => {
      const stores = dataset.stores?.filter(({ name }) => near.includes(name)) ?? [];
      return sum(stores.map((store) => between(machine, store))) / stores.length;
    }),
  );
}

function topologyOf(rack: number): { rack: string; zone: string } {
  return { rack: `rack-${rack}`, zone: `zone-${Math.floor(rack / RACKS_PER_ZONE)}` };
}

function amountsOf(cores: number): Amounts {
  return { VCPU: cores, MEMORY_MB: cores * MEGABYTES_PER_CORE };
}
