// What tenants cost a boot. Each row compares two cells that differ in one thing, in alternating rounds.
import { sumOf } from '@berth/base';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset, type SyntheticDataset } from '../datasets/synthetic.ts';
import { HOSTS } from './cell-benchmarks.ts';
import { alternate, atLeast, formatNumber, median, type ReportRow } from './report.ts';
import { inventoryOf, SystemUnderTest } from './system-under-test.ts';
import { PLAIN, type Traffic } from './traffic.ts';

const TARGET = 0.9;
const ROUNDS = 5;
const TENANTS = 1000;
/** High enough that no boot is refused. */
const LIMIT_OVER_QUOTA = 3;
const [WAITING_BOOTS, WAITING_CPU_SIZES, WAITING_MEMORY_SIZES] = [100_000, 12, 25];
const [GPU_HOSTS, GPUS_PER_HOST] = [100, 8];
const [BOOTING, WAITING] = ['booting', 'waiting'];

interface Side {
  readonly traffic: Traffic;
  prepare(system: SystemUnderTest): Promise<void>;
}

interface Backlog {
  readonly cause: string;
  /** What each waiting boot asks for besides cores and memory. */
  readonly resources: object;
  /** Leaves the waiting tenant unable to boot. */
  exhaust(system: SystemUnderTest): Promise<void>;
}

const BACKLOGS: readonly Backlog[] = [
  {
    cause: 'at its limit',
    resources: {},
    async exhaust(system) {
      const all = { VCPU: WAITING_CPU_SIZES };
      await send(system, [{ type: 'tenant.set', tenant: WAITING, limit: all }]);
      await send(system, [{ type: 'boot', workload: 'holder', tenant: WAITING, resources: all }], 'placed');
    },
  },
  {
    cause: 'for GPUs',
    resources: { PGPU: 1 },
    // The other tenant's boots and releases also change these hosts.
    async exhaust(system) {
      const resources = { PGPU: GPUS_PER_HOST };
      await system.load(system.dataset.machines.slice(0, GPU_HOSTS), (machine) => ({
        ...inventoryOf(machine),
        inventory: { ...machine.inventory, ...resources },
      }));
      await send(
        system,
        [{ type: 'boot', workload: 'holder', tenant: WAITING, count: GPU_HOSTS, resources }],
        'placed',
      );
    },
  },
];

export async function* measureWithTenants(servers: Servers): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const tenants = Array.from({ length: TENANTS }, (_, index) => `tenant-${index}`);
  const [quota, limit] = [partOf(dataset, 1 / TENANTS), partOf(dataset, LIMIT_OVER_QUOTA / TENANTS)];
  yield await compareBoots(servers, dataset, `Boots of ${formatNumber(TENANTS)} tenants with quotas, against none`, [
    {
      traffic: { ...PLAIN, fieldsOf: (serial) => ({ tenant: tenants[serial % TENANTS] }) },
      prepare: (system) => system.load(tenants, (tenant) => ({ type: 'tenant.set', tenant, quota, limit })),
    },
    { traffic: PLAIN, prepare: async () => {} },
  ]);
}

export async function* measureWithTenantBacklog(servers: Servers): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  for (const backlog of BACKLOGS) {
    const measure = `One tenant's boots while another has ${formatNumber(WAITING_BOOTS)} waiting ${backlog.cause}`;
    const sides = [sideWith(backlog, WAITING_BOOTS), sideWith(backlog, 0)] as const;
    yield await compareBoots(servers, dataset, `${measure}, against none`, sides);
  }
}

function sideWith({ resources, exhaust }: Backlog, waitingBoots: number): Side {
  const bootOf = (index: number): object => {
    // Sent shape by shape. Taking turns, this many shapes overflow the engine's cache, and each boot scans every host.
    const shape = Math.floor((index * WAITING_CPU_SIZES * WAITING_MEMORY_SIZES) / waitingBoots);
    const VCPU = 1 + (shape % WAITING_CPU_SIZES);
    const MEMORY_MB = 1024 * (1 + Math.floor(shape / WAITING_CPU_SIZES));
    const needs = { VCPU, MEMORY_MB, ...resources };
    return { type: 'boot', workload: `waiting-${index}`, tenant: WAITING, resources: needs, wait: true };
  };
  return {
    traffic: { ...PLAIN, fieldsOf: () => ({ tenant: BOOTING }) },
    async prepare(system) {
      await system.load([BOOTING, WAITING], (tenant) => ({ type: 'tenant.set', tenant, weight: 1 }));
      await exhaust(system);
      await system.load([...Array(waitingBoots).keys()], bootOf, 'waiting');
    },
  };
}

async function compareBoots(
  servers: Servers,
  dataset: SyntheticDataset,
  measure: string,
  sides: readonly [Side, Side],
): Promise<ReportRow> {
  const systems = sides.map(({ traffic }) => new SystemUnderTest(servers, dataset, traffic));
  try {
    for (const [index, system] of systems.entries()) await sides[index].prepare(await system.startBerth());
    const [loaded, unloaded] = systems.map((system) => async () => (await system.measureRound('boots')).rate);
    await alternate(1, { loaded, unloaded });
    const rates = await alternate(ROUNDS, { loaded, unloaded });
    return atLeast(TARGET, measure, median(rates.loaded), median(rates.unloaded), 'a second');
  } finally {
    await Promise.all(systems.map((system) => system.stop()));
  }
}

function send(system: SystemUnderTest, messages: readonly object[], status?: string): Promise<void> {
  return system.load(messages, (message) => message, status);
}

function partOf({ machines }: SyntheticDataset, share: number): Record<string, number> {
  const classes = ['VCPU', 'MEMORY_MB'] as const;
  return Object.fromEntries(
    classes.map((name) => [name, Math.floor(share * sumOf(machines, ({ inventory }) => inventory[name]))]),
  );
}
