import { type Definition, entityKey, type FleetEntity, type Proposal } from '@berth/contracts';
import { Fleet } from '@berth/fleet';
import { Cell } from './oracle/cell.ts';

/** A ledger's entities, and the fleet that has followed every change to them. */
export class World {
  readonly fleet = new Fleet();
  readonly #entities = new Map<string, FleetEntity>();
  #workloads = 0;

  get entities(): FleetEntity[] {
    return [...this.#entities.values()];
  }

  /** The oracle's picture of this moment. */
  cell(): Cell {
    return new Cell(this.entities);
  }

  put(...entities: FleetEntity[]): void {
    for (const entity of entities) {
      this.#entities.set(entityKey(entity), entity);
      this.fleet.apply(entity, true);
    }
  }

  remove(...entities: FleetEntity[]): void {
    for (const entity of entities)
      if (this.#entities.delete(entityKey(entity))) this.fleet.apply(entity, false);
  }

  /** Records a new workload, whether or not it fits. */
  run(definition: Definition, placements: readonly Proposal[], state: 'starting' | 'running'): void {
    const workload = `w${++this.#workloads}`;
    this.put({ type: 'workload', workload, id: workload, arrival: this.#workloads, definition });
    for (const { instance, host, allocations } of placements) {
      const exclusive = this.fleet.provider(host)?.report?.baremetal ? true : undefined;
      const claim = `${workload}.${instance}`;
      this.put({
        type: 'instance',
        workload,
        instance,
        claim,
        host,
        allocations,
        state,
        claimedAt: 0,
        exclusive,
      });
    }
  }

  release(workload: string): void {
    this.remove(...this.entities.filter((entity) => 'workload' in entity && entity.workload === workload));
  }
}
