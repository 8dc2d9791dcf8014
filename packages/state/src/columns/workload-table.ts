import type { Definition } from '@berth/api';
import type { InstanceEntity, WorkloadEntity } from '../formats/entities.ts';
import type { Provider } from '../model/provider.ts';
import { InstanceTable, KIND } from './instance-table.ts';
import { StringPool } from './string-pool.ts';
import { NONE } from './table.ts';
import { bytesOf, TextStore } from './text-store.ts';
import { ValuePool } from './value-pool.ts';

/** What many workloads have in common. */
type WorkloadDetails = Pick<WorkloadEntity, 'definition' | 'requestedCount' | 'endsAt' | 'generation' | 'adopted'>;

/**
 * The workloads and their instances, in columns. A workload's row is the number of its name. Its entity and each of its
 * instances hold one reference to that name, so instances may be loaded before their workload.
 */
export class WorkloadTable {
  readonly names = new StringPool({
    id: Uint32Array,
    arrival: Float64Array,
    details: Uint32Array,
    firstInstance: Uint32Array,
  });
  readonly ids = new TextStore();
  readonly details = new ValuePool<WorkloadDetails>();
  readonly instances: InstanceTable;
  /** Increases whenever a workload's entity changes, or a name gains or loses its row. */
  version = 0;
  /** The number of workloads that have their entity. */
  size = 0;

  constructor(provider: (name: string) => Provider) {
    this.instances = new InstanceTable((row) => this.names.text(row), provider);
  }

  /** Calls `change` with the row of this name, which is then dropped if it is empty. */
  edit(name: string, change: (row: number) => void): void {
    const { size } = this.names;
    const row = this.names.add(name);
    if (this.names.size > size) this.version += 1;
    change(row);
    if (this.names.release(row)) this.version += 1;
  }

  /** These three take `NONE` for a workload that has no row. */
  hasEntity(row: number): boolean {
    return this.names.columns.details[row] !== NONE;
  }

  entityAt(row: number, name = this.names.text(row)): WorkloadEntity | undefined {
    if (!this.hasEntity(row)) return undefined;
    const { id, arrival, details } = this.names.columns;
    const entity = {
      type: 'workload',
      workload: name,
      id: this.ids.textAt(id[row] as number),
      arrival: arrival[row] as number,
    } as const;
    return Object.assign(entity, this.details.value(details[row] as number));
  }

  definitionAt(row: number): Definition | undefined {
    return this.hasEntity(row) ? this.details.value(this.names.columns.details[row] as number).definition : undefined;
  }

  endAt(row: number): number | undefined {
    return this.hasEntity(row) ? this.details.value(this.names.columns.details[row] as number).endsAt : undefined;
  }

  setEntity(row: number, entity: WorkloadEntity | undefined): void {
    const { columns } = this.names;
    const [formerId, formerDetails] = [columns.id[row] as number, columns.details[row] as number];
    columns.details[row] = NONE;
    this.version += 1;
    if (entity) {
      const { id, arrival, definition, requestedCount, endsAt, generation, adopted } = entity;
      const details =
        (requestedCount ?? endsAt ?? generation) === undefined
          ? { definition }
          : { definition, requestedCount, endsAt, generation, adopted };
      this.fill(row, this.ids.add(bytesOf(id)), arrival, this.details.addValue(details));
    }
    if (formerDetails === NONE) return;
    this.ids.remove(formerId);
    this.details.release(formerDetails);
    this.names.release(row);
    this.size -= 1;
  }

  /** Gives a row its entity. It takes over the id, and a reference to the details. */
  fill(row: number, id: number, arrival: number, details: number): void {
    const { columns } = this.names;
    columns.id[this.names.retain(row)] = id;
    columns.arrival[row] = arrival;
    columns.details[row] = details;
    this.size += 1;
  }

  /** The rows of a workload's instances, oldest first. A workload has few enough for a list. */
  instanceRows(row: number): number[] {
    const { nextOfWorkload } = this.instances.rows.columns;
    const rows: number[] = [];
    for (
      let each = this.names.columns.firstInstance[row] as number;
      each !== NONE;
      each = nextOfWorkload[each] as number
    )
      rows.push(each);
    return rows;
  }

  findInstance(row: number, instance: number): number {
    const { number, nextOfWorkload } = this.instances.rows.columns;
    let each = this.names.columns.firstInstance[row] as number;
    while (each !== NONE && number[each] !== instance) each = nextOfWorkload[each] as number;
    return each;
  }

  /** Returns the row of a new instance, for the caller to fill. */
  addInstance(row: number, instance: number): number {
    const added = this.instances.rows.add();
    const { columns } = this.instances.rows;
    columns.workload[added] = this.names.retain(row);
    columns.number[added] = instance;
    columns.nextOfWorkload[added] = NONE;
    this.#replaceLink(row, NONE, added);
    return added;
  }

  /** The instance's row must have been cleared. */
  removeInstance(row: number, removed: number): void {
    this.#replaceLink(row, removed, this.instances.rows.columns.nextOfWorkload[removed] as number);
    this.instances.rows.remove(removed);
    this.names.release(row);
  }

  /** It may be paused while the table changes, and visits whatever is not deleted meanwhile. */
  *rowsWithEntity(): Generator<number> {
    for (let row = 1; row < this.names.end; row++) if (this.hasEntity(row)) yield row;
  }

  /** The test runs once for each distinct definition, so a million workloads take some milliseconds. */
  instancesWhere(test: (definition: Definition) => boolean): InstanceEntity[] {
    const passes = new Map<number, boolean>();
    const found: InstanceEntity[] = [];
    for (const row of this.rowsWithEntity()) {
      const details = this.names.columns.details[row] as number;
      if (!passes.has(details)) passes.set(details, test(this.details.value(details).definition));
      if (passes.get(details)) for (const each of this.instanceRows(row)) found.push(this.instances.entityAt(each));
    }
    return found;
  }

  irregularInstances(): InstanceEntity[] {
    return Array.from(this.instances.rowsOfKind(KIND.irregular), (row) => this.instances.entityAt(row));
  }

  /** Yields copies of the plain instances that have been starting since `time`, and returns when the next one began. */
  *startingSince(time: number): Generator<InstanceEntity, number> {
    const { instances } = this;
    let next = Number.POSITIVE_INFINITY;
    for (const row of instances.rowsOfKind(KIND.starting)) {
      const claimedAt = instances.rows.columns.claimedAt[row] as number;
      if (claimedAt <= time) yield instances.copyAt(row);
      else next = Math.min(next, claimedAt);
    }
    return next;
  }

  /** The last to arrive, oldest first. */
  newest(count: number): WorkloadEntity[] {
    const { arrival } = this.names.columns;
    const rows = Uint32Array.from(this.rowsWithEntity());
    const first =
      Float64Array.from(rows, (row) => arrival[row] as number)
        .sort()
        .at(-count) ?? 0;
    const newest = [...rows.filter((row) => (arrival[row] as number) >= first)];
    return newest.map((row) => this.entityAt(row) as WorkloadEntity).sort((a, b) => a.arrival - b.arrival);
  }

  #replaceLink(row: number, from: number, to: number): void {
    const { firstInstance } = this.names.columns;
    const { nextOfWorkload } = this.instances.rows.columns;
    let previous = firstInstance[row] as number;
    if (previous === from) {
      firstInstance[row] = to;
    } else {
      while (nextOfWorkload[previous] !== from) previous = nextOfWorkload[previous] as number;
      nextOfWorkload[previous] = to;
    }
  }
}
