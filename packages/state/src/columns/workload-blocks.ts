// The rows of a WorkloadTable as a series of blocks of plain data, for a snapshot.
import { getOrInsert, type Steps } from '@berth/base';
import type { Provider } from '../model/provider.ts';
import { type Kind, kindOf } from './instance-table.ts';
import type { StringPool } from './string-pool.ts';
import { type ColumnTypes, Table } from './table.ts';
import { type Bytes, copyBytes } from './text-store.ts';
import type { WorkloadTable } from './workload-table.ts';

const BLOCK_BYTES = 400_000;
const BYTES_PER_INSTANCE = 50;
const INSTANCES_PER_STEP = 1000;
/** A name and an id have at most 255 characters each. */
const MAX_NAME_AND_ID_BYTES = 2 * 4 * 255;

const WORKLOAD_COLUMNS = {
  nameBytes: Uint16Array,
  idBytes: Uint16Array,
  arrival: Float64Array,
  details: Uint32Array,
  instances: Uint32Array,
};
const INSTANCE_COLUMNS = {
  number: Float64Array,
  claimSerial: Float64Array,
  claimedAt: Float64Array,
  host: Uint32Array,
  details: Uint32Array,
};

type Columns<Types> = Record<keyof Types, ArrayLike<number>>;

export interface WorkloadBlock {
  /** Each workload's name and id, in UTF-8. */
  readonly text: Buffer;
  /** A `details` is an index into the block's own list. Instances are in the order of their workloads. */
  readonly workloads: Columns<typeof WORKLOAD_COLUMNS>;
  readonly instances: Columns<typeof INSTANCE_COLUMNS>;
  readonly workloadDetails: readonly string[];
  readonly instanceDetails: readonly string[];
  /** What a number in `host` stands for from this block on, unless an earlier block has said so. */
  readonly hosts: ReadonlyMap<number, string>;
}

/** Each block shows its workloads as they are when it is asked for. The next one overwrites its arrays. */
export function* packWorkloads(table: WorkloadTable): Generator<WorkloadBlock> {
  const rows = table.rowsWithEntity();
  const knownHosts = new Array<Provider | undefined>(table.instances.byProvider.lists.end);
  const buffers = {
    text: Buffer.allocUnsafe(BLOCK_BYTES + MAX_NAME_AND_ID_BYTES),
    workloads: new Table(WORKLOAD_COLUMNS),
    instances: new Table(INSTANCE_COLUMNS),
  };
  for (;;) {
    const block = packBlock(table, rows, knownHosts, buffers);
    if (block.text.length === 0) return;
    yield block;
  }
}

interface Buffers {
  readonly text: Buffer;
  readonly workloads: Table<typeof WORKLOAD_COLUMNS>;
  readonly instances: Table<typeof INSTANCE_COLUMNS>;
}

function packBlock(
  table: WorkloadTable,
  rows: Iterator<number>,
  knownHosts: Array<Provider | undefined>,
  { text, workloads, instances }: Buffers,
): WorkloadBlock {
  const { names, ids, instances: instanceTable } = table;
  const [own, ofInstances] = [names.columns, instanceTable.rows.columns];
  workloads.clear();
  instances.clear();
  const [workloadDetails, instanceDetails] = [new Dictionary(table.details), new Dictionary(instanceTable.details)];
  const hosts = new Map<number, string>();
  let length = 0;
  const append = (bytes: Bytes): number => {
    const added = copyBytes(bytes, text, length);
    length += added;
    return added;
  };
  while (length + instances.size * BYTES_PER_INSTANCE + workloadDetails.bytes + instanceDetails.bytes < BLOCK_BYTES) {
    const { done, value: row } = rows.next();
    if (done) break;
    const [added, instanceRows] = [workloads.add(), table.instanceRows(row)];
    workloads.columns.nameBytes[added] = append(names.bytes(row));
    workloads.columns.idBytes[added] = append(ids.bytesAt(own.id[row] as number));
    workloads.columns.arrival[added] = own.arrival[row] as number;
    workloads.columns.details[added] = workloadDetails.indexOf(own.details[row] as number);
    workloads.columns.instances[added] = instanceRows.length;
    for (const each of instanceRows) {
      const [list, host] = [ofInstances.host[each] as number, instanceTable.hostAt(each)];
      if (knownHosts[list] !== host) {
        knownHosts[list] = host;
        hosts.set(list, host.name);
      }
      const instance = instances.add();
      instances.columns.number[instance] = ofInstances.number[each] as number;
      instances.columns.claimSerial[instance] = ofInstances.claimSerial[each] as number;
      instances.columns.claimedAt[instance] = ofInstances.claimedAt[each] as number;
      instances.columns.host[instance] = list;
      instances.columns.details[instance] = instanceDetails.indexOf(ofInstances.details[each] as number);
    }
  }
  return {
    text: text.subarray(0, length),
    workloads: filledPartOf(workloads),
    instances: filledPartOf(instances),
    workloadDetails: workloadDetails.texts,
    instanceDetails: instanceDetails.texts,
    hosts,
  };
}

interface Registry {
  provider(name: string): Provider;
  countWorkload(row: number): void;
  countInstance(row: number): void;
}

/** Adds the blocks of one series to an empty table, in their order. */
export class WorkloadUnpacker {
  readonly #table: WorkloadTable;
  readonly #registry: Registry;
  /** By a block's number for a host: its list in this table. */
  readonly #lists: number[] = [];
  readonly #retained: number[] = [];
  #isFinished = false;

  constructor(table: WorkloadTable, registry: Registry) {
    this.#table = table;
    this.#registry = registry;
  }

  /** Counts the instances host by host, which in a large fleet is much faster than in any order. */
  *finish(): Steps {
    if (this.#isFinished) return;
    this.#isFinished = true;
    const rows = this.#table.instances.rowsByHost();
    for (let index = 0; index < rows.length; index++) {
      this.#registry.countInstance(rows[index] as number);
      if (index % INSTANCES_PER_STEP === 0) yield;
    }
    for (const list of this.#retained) this.#table.instances.byProvider.release(list);
  }

  /**
   * Skips a workload that the table has already. That was deleted and created again while the blocks were packed, so
   * the ledger's tail has its final records.
   */
  add({ text, workloads, instances, ...block }: WorkloadBlock): void {
    const table = this.#table;
    const { names, ids, instances: instanceTable } = table;
    for (const [number, name] of block.hosts) {
      // Writing far past its end would turn the array into a hash table.
      this.#lists.length = Math.max(this.#lists.length, number + 1);
      this.#lists[number] = instanceTable.byProvider.retain(this.#registry.provider(name));
      this.#retained.push(this.#lists[number]);
    }
    const workloadDetails = block.workloadDetails.map((each) => table.details.add(each));
    const instanceDetails = block.instanceDetails.map((each) => instanceTable.details.add(each));
    const kinds = instanceDetails.map((id) => kindOf(instanceTable.details.value(id)));
    const addInstance = (row: number, index: number): void => {
      const details = instances.details[index] as number;
      instanceTable.fill(
        table.addInstance(row, instances.number[index] as number),
        kinds[details] as Kind,
        instances.claimSerial[index] as number,
        instances.claimedAt[index] as number,
        instanceTable.byProvider.retainList(this.#lists[instances.host[index] as number] as number),
        instanceTable.details.retain(instanceDetails[details] as number),
      );
    };
    for (let [index, textEnd, instancesEnd] = [0, 0, 0]; index < workloads.arrival.length; index++) {
      const [nameEnd, firstInstance] = [textEnd + (workloads.nameBytes[index] as number), instancesEnd];
      const row = names.addBytes({ buffer: text, start: textEnd, end: nameEnd });
      textEnd = nameEnd + (workloads.idBytes[index] as number);
      instancesEnd += workloads.instances[index] as number;
      if (!table.hasEntity(row)) {
        const details = table.details.retain(workloadDetails[workloads.details[index] as number] as number);
        table.fill(
          row,
          ids.add({ buffer: text, start: nameEnd, end: textEnd }),
          workloads.arrival[index] as number,
          details,
        );
        for (let each = firstInstance; each < instancesEnd; each++) addInstance(row, each);
        this.#registry.countWorkload(row);
      }
      names.release(row);
    }
    for (const id of workloadDetails) table.details.release(id);
    for (const id of instanceDetails) instanceTable.details.release(id);
  }
}

function filledPartOf<Types extends ColumnTypes>({ columns, end }: Table<Types>): Columns<Types> {
  return Object.fromEntries(
    Object.entries(columns).map(([name, column]) => [name, column.subarray(1, end)]),
  ) as Columns<Types>;
}

/** Numbers the strings of a pool that one block uses, in the order in which they appear. */
class Dictionary {
  readonly texts: string[] = [];
  bytes = 0;
  readonly #indexes = new Map<number, number>();
  readonly #pool: StringPool;

  constructor(pool: StringPool) {
    this.#pool = pool;
  }

  indexOf(id: number): number {
    return getOrInsert(this.#indexes, id, () => {
      const text = this.#pool.text(id);
      this.bytes += text.length;
      return this.texts.push(text) - 1;
    });
  }
}
