import { Dice } from '../../peers/dice.ts';
import { place } from './place.ts';
import { percent, recount, sum } from './recount.ts';
import type { Amounts, Figure, Place, Work } from './work.ts';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const [HOSTS, HOSTS_PER_RACK, RACKS_PER_ZONE] = [1000, 20, 10];
const [CORES, MOST_FREE_CORES, MEGABYTES_PER_CORE] = [64, 12, 4096];
const MACHINES = 200;
const SIZES = [1, 2, 4, 8];
const MOST_VOLUMES = 3;
const SETTINGS = { strategy: 'spread', solverBudgetMs: 1000 } as const;

/** Generated: virtual machines whose volumes lie in the stores of one zone, on hosts that have few cores left. */
export async function runVolumes(): Promise<Figure> {
  const gains: number[] = [];
  const details: string[] = [];
  for (const seed of SEEDS) {
    const work = workOf(new Dice(seed));
    const greedy = totalDistance(work, (await place(work, { ...SETTINGS, solver: 'greedy' })).hosts);
    const { hosts, elapsedMs } = await place(work, { ...SETTINGS, solver: 'milp' });
    const solved = totalDistance(work, hosts);
    gains.push(1 - solved / greedy);
    details.push(
      `seed ${seed}: distance ${solved.toFixed(2)}, greedy ${greedy.toFixed(2)}, ${elapsedMs.toFixed(0)} ms`,
    );
  }
  const least = Math.min(...gains);
  return {
    reached: `${percent(sum(gains) / gains.length)} less distance than greedy (least ${percent(least)})`,
    target: 'no worse on any seed',
    met: least > -1e-9,
    details,
  };
}

function workOf(dice: Dice): Work {
  const racks = HOSTS / HOSTS_PER_RACK;
  const machines = Array.from({ length: HOSTS }, (_, index) => ({
    name: `host-${index}`,
    topology: topologyOf(Math.floor(index / HOSTS_PER_RACK)),
    capacity: amountsOf(CORES),
    used: amountsOf(CORES - dice.between(0, MOST_FREE_CORES)),
  }));
  const stores = Array.from({ length: racks }, (_, rack) => ({
    name: `store-${rack}`,
    topology: topologyOf(rack),
  }));
  const tasks = Array.from({ length: MACHINES }, (_, index) => {
    const { zone } = dice.pick(stores).topology;
    const inZone = stores.filter(({ topology }) => topology.zone === zone);
    const near = dice.shuffle(inZone).slice(0, dice.between(1, MOST_VOLUMES));
    return {
      name: `vm-${index}`,
      resources: amountsOf(dice.pick(SIZES)),
      near: near.map(({ name }) => name),
    };
  });
  return { machines, stores, tasks };
}

/** The sum over the machines of the mean distance to their volumes: 1 in the rack, 2 in the zone, otherwise 3. */
function totalDistance(work: Work, hosts: ReadonlyMap<string, string>): number {
  const between = ({ topology: a }: Place, { topology: b }: Place): number =>
    1 + Number(a?.rack !== b?.rack) + Number(a?.zone !== b?.zone);
  return sum(
    [...recount(work, hosts)].map(([{ near = [] }, machine]) => {
      const stores = work.stores?.filter(({ name }) => near.includes(name)) ?? [];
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
