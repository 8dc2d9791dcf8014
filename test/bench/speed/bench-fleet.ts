import type { Definition, Inventory } from '@berth/api';
import { Engine } from '@berth/engine';
import { allocationsFrom, Fleet, type FleetEntity, type InstanceEntity, type Proposal } from '@berth/state';
import { Rng } from '../../harness/rng.ts';
import type { SyntheticDataset } from '../datasets/synthetic.ts';

/** A fleet and its engine. Entities are applied directly, without a ledger. */
export class BenchFleet {
  readonly fleet = new Fleet();
  readonly engine = new Engine(this.fleet);
  readonly random = new Rng(2);
  readonly #workloads: string[] = [];
  #claims = 0;

  constructor({ machines, aggregates, instances }: SyntheticDataset) {
    for (const { name: provider, inventory, capabilities, zone } of machines) {
      this.put({ type: 'provider', provider, inventory: inventoryOf(inventory), topology: { zone } });
      this.put({ type: 'capabilities', provider, source: 'agent', capabilities: [...capabilities] });
    }
    for (const { name: aggregate, hosts, maxInstances, maxIoOps } of aggregates) {
      const metadata = { max_instances_per_host: maxInstances, max_io_ops_per_host: maxIoOps };
      this.put({ type: 'aggregate', aggregate, metadata, capabilities: [] });
      for (const provider of hosts) this.put({ type: 'membership', aggregate, provider });
    }
    for (const { host, shape } of instances) {
      // Literals with thousands of hosts as keys would fill V8's table of hidden classes, and slow down other objects.
      const entries = Object.entries(shape.resources).map(([name, amount]) => [host, name, amount] as const);
      this.addWorkload(shape, [{ instance: 0, host, allocations: allocationsFrom(entries) }]);
    }
  }

  put(entity: FleetEntity): void {
    this.fleet.apply(entity, true);
  }

  addWorkload(definition: Definition, placements: readonly Proposal[]): void {
    const workload = `w${++this.#claims}`;
    this.put({ type: 'workload', workload, id: workload, arrival: this.#claims, definition });
    for (const { instance, host, allocations } of placements) {
      const claim = `c${++this.#claims}`;
      this.put({
        type: 'instance',
        workload,
        instance,
        claim,
        host,
        allocations,
        claimedAt: 0,
        state: 'running',
      });
    }
    this.#workloads.push(workload);
  }

  remove({ workload: name }: Pick<InstanceEntity, 'workload'>): void {
    const workload = this.fleet.workload(name);
    if (!workload) return;
    for (const entity of [...workload.instances.values(), workload.entity]) this.fleet.apply(entity, false);
  }

  releaseRandom(): void {
    const index = this.random.between(0, this.#workloads.length - 1);
    this.remove({ workload: this.#workloads[index] as string });
    this.#workloads[index] = this.#workloads.at(-1) as string;
    this.#workloads.pop();
  }
}

export function inventoryOf(totals: Readonly<Record<string, number>>): Inventory {
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, { total }]));
}
