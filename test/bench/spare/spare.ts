// `npm run bench:spare -- --data DIR`: what spare room admits and costs on Huawei Cloud's data, and whether it holds.
import { type Definition, definitionOf } from '@berth/api';
import { Engine } from '@berth/engine';
import { failEach, fleetOf, withVirtualCluster } from '@berth/simulator';
import { assumeArrangement, type Fleet, needsOfBoot, type Task, TentativeChanges } from '@berth/state';
import { Command } from 'commander';
import { type Dataset, hostInventoryOf, readDataset, type Vm, vmBootOf } from '../datasets/huawei.ts';
import { BruteForceCheck } from './brute-force.ts';

const TARGETS = { admitted: 0.95, cost: 3 };
/** The brute-force check goes on to this many further hosts, in the engine's order, before it refuses. */
const HOSTS_TRIED = 32;
const ROUNDS = 3;
const REQUESTS_PER_TURN = 250;

const bootOf = (vm: Vm): Definition => ({ ...(vmBootOf(vm) as Definition), preemptible: false });
const coresOf = (vms: readonly Vm[]): number => vms.reduce((sum, { cores }) => sum + cores, 0);
const setUpOf = ({ hosts }: Dataset, policy: object): unknown[] => [
  { type: 'policy.set', policy },
  ...hosts.map(hostInventoryOf),
];

function emptyFleet(dataset: Dataset, policy: object): Promise<Fleet> {
  return withVirtualCluster({}, async (cluster) => {
    await cluster.sendTogether(setUpOf(dataset, policy));
    return fleetOf(await cluster.snapshot());
  });
}

function taskOf(vm: Vm, fleet: Fleet, excludedHosts?: string[]): Task {
  return { needs: needsOfBoot(definitionOf(bootOf(vm)), fleet, { excludedHosts }), instances: [0] };
}

async function admittedByBruteForce(dataset: Dataset, level: string, strategy: string): Promise<Vm[]> {
  const fleet = await emptyFleet(dataset, { strategy });
  const [engine, check, placed] = [new Engine(fleet), new BruteForceCheck(dataset, level), new TentativeChanges(fleet)];
  const nodes = new Map(dataset.hosts.flatMap((host) => host.nodes).map(({ name }, index) => [name, index]));
  return dataset.vms.filter((vm) => {
    for (const tried: string[] = []; tried.length < HOSTS_TRIED; ) {
      const found = engine.place(taskOf(vm, fleet, [...tried]), false);
      if (!found) break;
      const { host, allocations } = found.tasks[0].placements[0];
      const own = Object.keys(allocations).map((name) => nodes.get(name) as number);
      tried.push(host);
      if (!check.admit({ vm, host: Math.floor(own[0] / 2), nodes: own })) continue;
      assumeArrangement(found, placed);
      return true;
    }
    return false;
  });
}

/** A scheduler's work for a request: the search, the explanation of a refusal, and counting the result. */
function deciderOn(fleet: Fleet): (vm: Vm) => void {
  const [engine, placed] = [new Engine(fleet), new TentativeChanges(fleet)];
  return (vm) => {
    const task = taskOf(vm, fleet);
    const found = engine.place(task, true);
    if (found) assumeArrangement(found, placed);
    else if (!engine.spareRoomReason) engine.explain(task.needs, 1);
  };
}

/** The mean under each policy. They take turns, so that changes in the machine's speed affect all alike. */
async function decisionMicroseconds(dataset: Dataset, policies: readonly object[]): Promise<number[]> {
  const ms = policies.map(() => 0);
  for (let round = 0; round < ROUNDS; round++) {
    const deciders = (await Promise.all(policies.map((policy) => emptyFleet(dataset, policy)))).map(deciderOn);
    for (let first = 0; first < dataset.vms.length; first += REQUESTS_PER_TURN)
      for (const [index, decide] of deciders.entries()) {
        const start = performance.now();
        for (const vm of dataset.vms.slice(first, first + REQUESTS_PER_TURN)) decide(vm);
        ms[index] += performance.now() - start;
      }
  }
  return ms.map((total) => (1000 * total) / (ROUNDS * dataset.vms.length));
}

/** The requests go through the scheduler and placement-state, one at a time. */
function runServices(dataset: Dataset, policy: object) {
  return withVirtualCluster({}, async (cluster) => {
    await cluster.sendTogether(setUpOf(dataset, policy));
    const admitted: Vm[] = [];
    const start = performance.now();
    for (const vm of dataset.vms) if ((await cluster.sendOne(bootOf(vm))).status === 'placed') admitted.push(vm);
    const ms = performance.now() - start;
    await cluster.startAll();
    return { admitted, ms, snapshot: await cluster.snapshot() };
  });
}

const options = new Command('bench:spare')
  .requiredOption('--data <folder>', 'holds PM_res.csv and VM_data_C1.csv to VM_data_C3.csv')
  .option('--sequences <name...>', '', ['C1', 'C2', 'C3'])
  .option('--levels <level...>', '', ['host', 'rack'])
  .option('--hosts <number...>', 'use only the first ones', ['1710', '900'])
  .option('--strategy <name>', '', 'spread')
  .option('--fail-each', 'at the end, fence each domain in turn with the real services')
  .parse()
  .opts();

for (const sequence of options.sequences) {
  const whole = await readDataset(options.data, sequence);
  for (const hosts of options.hosts) {
    const dataset = { ...whole, hosts: whole.hosts.slice(0, Number(hosts)) };
    const plain = { strategy: options.strategy };
    for (const level of options.levels) {
      const policy = { ...plain, spare: { level, count: 1 } };
      const [plainTime, spareTime] = await decisionMicroseconds(dataset, [plain, policy]);
      const [without, { admitted, ms, snapshot }] = [
        await runServices(dataset, plain),
        await runServices(dataset, policy),
      ];
      const reference = await admittedByBruteForce(dataset, level, options.strategy);
      let stranded = 0;
      if (options.failEach) for await (const loss of failEach(snapshot, level)) stranded += loss.stranded;
      const [share, cost] = [admitted.length / reference.length, spareTime / plainTime];
      console.log(
        `${sequence}, ${hosts} hosts, ${level}: admitted ${admitted.length}, brute force ${reference.length}, ` +
          `no spare room ${without.admitted.length}; ${share.toFixed(3)} of brute force, ` +
          `${(coresOf(admitted) / coresOf(reference)).toFixed(3)} by cores; decision ${spareTime.toFixed(0)} µs, ` +
          `${cost.toFixed(2)} of plain, ${(ms / without.ms).toFixed(2)} through the services` +
          (options.failEach ? `; ${stranded} stranded` : ''),
      );
      if (share < TARGETS.admitted || cost > TARGETS.cost || stranded > 0) process.exitCode = 1;
    }
  }
}
