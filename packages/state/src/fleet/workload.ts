import { NONE } from '../columns/table.ts';
import type { WorkloadTable } from '../columns/workload-table.ts';
import type { InstanceEntity, WaitEntity, WorkloadEntity } from '../formats/entities.ts';

/** The read-only methods of a map. */
export interface InstancesByNumber {
  readonly size: number;
  get(instance: number): InstanceEntity | undefined;
  has(instance: number): boolean;
  keys(): Iterable<number>;
  values(): Iterable<InstanceEntity>;
}

export interface Workload {
  readonly entity: WorkloadEntity;
  /** The placed instances. */
  readonly instances: InstancesByNumber;
  /** The waiting instances, keyed by the first instance number of each wait. */
  readonly waits: ReadonlyMap<number, WaitEntity>;
}

/** The wait of a booking that has not started. */
export function pendingBookingOf({ waits }: Workload): WaitEntity | undefined {
  const [wait] = waits.values();
  return wait?.startAt === undefined ? undefined : wait;
}

const NO_WAITS: ReadonlyMap<number, WaitEntity> = new Map();

/** A workload as it is now, read from the columns. Once it has been deleted, it keeps the entity that it last showed. */
export class CurrentWorkload implements Workload, InstancesByNumber {
  readonly #table: WorkloadTable;
  readonly #waits: ReadonlyMap<string, ReadonlyMap<number, WaitEntity>>;
  #entity: WorkloadEntity;
  #row: number;
  #version: number;

  constructor(
    table: WorkloadTable,
    waits: ReadonlyMap<string, ReadonlyMap<number, WaitEntity>>,
    row: number,
    name?: string,
  ) {
    this.#table = table;
    this.#waits = waits;
    this.#entity = table.entityAt(row, name) as WorkloadEntity;
    this.#row = row;
    this.#version = table.version;
  }

  get entity(): WorkloadEntity {
    this.#currentRow();
    return this.#entity;
  }

  get instances(): InstancesByNumber {
    return this;
  }

  get waits(): ReadonlyMap<number, WaitEntity> {
    return this.#waits.get(this.#entity.workload) ?? NO_WAITS;
  }

  get size(): number {
    return this.#table.instanceRows(this.#currentRow()).length;
  }

  get(instance: number): InstanceEntity | undefined {
    const row = this.#table.findInstance(this.#currentRow(), instance);
    return row === NONE ? undefined : this.#table.instances.entityAt(row);
  }

  has(instance: number): boolean {
    return this.#table.findInstance(this.#currentRow(), instance) !== NONE;
  }

  keys(): number[] {
    const { number } = this.#table.instances.rows.columns;
    return this.#table.instanceRows(this.#currentRow()).map((row) => number[row] as number);
  }

  values(): InstanceEntity[] {
    return this.#table.instanceRows(this.#currentRow()).map((row) => this.#table.instances.entityAt(row));
  }

  #currentRow(): number {
    if (this.#version === this.#table.version) return this.#row;
    const { workload } = this.#entity;
    this.#version = this.#table.version;
    this.#row = this.#table.names.find(workload);
    this.#entity = this.#table.entityAt(this.#row, workload) ?? this.#entity;
    return this.#row;
  }
}
