import type { Definition, FleetEntity, InstanceEntity, Inventory, Proposal } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { Fleet } from '@berth/fleet';
import { Dice } from '../../peers/dice.ts';
import type { Work } from './work.ts';

/** A fleet and its engine, with the ledger's part played by hand. */
export class BenchFleet {
  readonly fleet = new Fleet();
  readonly engine = new Engine(this.fleet);
  readonly dice = new Dice(2);
  readonly #living: string[] = [];
  #claims = 0;

  constructor({ machines, aggregates, residents }: Work) {
    for (const { name: provider, inventory, capabilities, zone } of machines) {
      this.put({ type: 'provider', provider, inventory: inventoryOf(inventory), topology: { zone } });
      this.put({ type: 'capabilities', provider, source: 'agent', capabilities: [...capabilities] });
    }
    for (const { name: aggregate, hosts, maxInstances, maxIoOps } of aggregates) {
      const metadata = { max_instances_per_host: maxInstances, max_io_ops_per_host: maxIoOps };
      this.put({ type: 'aggregate', aggregate, metadata, capabilities: [] });
      for (const provider of hosts) this.put({ type: 'membership', aggregate, provider });
    }
    for (const { host, shape } of residents)
      this.settle(shape, [{ instance: 0, host, allocations: { [host]: shape.resources } }]);
  }

  put(entity: FleetEntity): void {
    this.fleet.apply(entity, true);
  }

  settle(definition: Definition, placements: readonly Proposal[]): void {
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
    this.#living.push(workload);
  }

  remove({ workload: name }: Pick<InstanceEntity, 'workload'>): void {
    const workload = this.fleet.workload(name);
    if (!workload) return;
    for (const entity of [...workload.instances.values(), workload.entity]) this.fleet.apply(entity, false);
  }

  releaseAny(): void {
    const place = this.dice.between(0, this.#living.length - 1);
    this.remove({ workload: this.#living[place] as string });
    this.#living[place] = this.#living.at(-1) as string;
    this.#living.pop();
  }
}

export function inventoryOf(totals: Readonly<Record<string, number>>): Inventory {
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, { total }]));
}
