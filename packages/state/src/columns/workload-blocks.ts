// The rows of a WorkloadTable as a series of blocks of plain data, for a snapshot.
import { getOrInsert, type Steps } from '@berth/base';
import type { Provider } from '../model/provider.ts';
import { type Kind, kindOf } from './instance-table.ts';
import type { StringPool } from './string-pool.ts';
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

/** Each block shows its workloads as they are when it is asked for. */
export function* packWorkloads(table: WorkloadTable): Generator<WorkloadBlock> {
  const rows = table.rowsWithEntity();
  const knownHosts = new Array<Provider | undefined>(table.instances.byProvider.lists.end);
  for (
    let block = packBlock(table, rows, knownHosts);
    block.text.length > 0;
    block = packBlock(table, rows, knownHosts)
  )
    yield block;
}

function packBlock(
  table: WorkloadTable,
  rows: Iterator<number>,
  knownHosts: Array<Provider | undefined>,
): WorkloadBlock {
  const { names, ids, instances: instanceTable } = table;
  const [own, ofInstances] = [names.columns, instanceTable.rows.columns];
  const [workloads, instances] = [listsFor(WORKLOAD_COLUMNS), listsFor(INSTANCE_COLUMNS)];
  const [workloadDetails, instanceDetails] = [new Dictionary(table.details), new Dictionary(instanceTable.details)];
  const hosts = new Map<number, string>();
  const text = Buffer.allocUnsafe(BLOCK_BYTES + MAX_NAME_AND_ID_BYTES);
  let length = 0;
  const append = (bytes: Bytes): number => {
    const added = copyBytes(bytes, text, length);
    length += added;
    return added;
  };
  while (
    length + instances.host.length * BYTES_PER_INSTANCE + workloadDetails.bytes + instanceDetails.bytes <
    BLOCK_BYTES
  ) {
    const { done, value: row } = rows.next();
    if (done) break;
    const instanceRows = table.instanceRows(row);
    workloads.nameBytes.push(append(names.bytes(row)));
    workloads.idBytes.push(append(ids.bytesAt(own.id[row] as number)));
    workloads.arrival.push(own.arrival[row] as number);
    workloads.details.push(workloadDetails.indexOf(own.details[row] as number));
    workloads.instances.push(instanceRows.length);
    for (const each of instanceRows) {
      const [list, host] = [ofInstances.host[each] as number, instanceTable.hostAt(each)];
      if (knownHosts[list] !== host) {
        knownHosts[list] = host;
        hosts.set(list, host.name);
      }
      instances.number.push(ofInstances.number[each] as number);
      instances.claimSerial.push(ofInstances.claimSerial[each] as number);
      instances.claimedAt.push(ofInstances.claimedAt[each] as number);
      instances.host.push(list);
      instances.details.push(instanceDetails.indexOf(ofInstances.details[each] as number));
    }
  }
  return {
    text: text.subarray(0, length),
    workloads: toColumns(workloads, WORKLOAD_COLUMNS),
    instances: toColumns(instances, INSTANCE_COLUMNS),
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

function listsFor<Types extends object>(types: Types): Record<keyof Types, number[]> {
  return Object.fromEntries(Object.keys(types).map((name) => [name, []])) as unknown as Record<keyof Types, number[]>;
}

function toColumns<Name extends string>(
  lists: Record<Name, number[]>,
  types: Record<Name, new (list: number[]) => ArrayLike<number>>,
): Record<Name, ArrayLike<number>> {
  const columns = (Object.keys(types) as Name[]).map((name) => [name, new types[name](lists[name])]);
  return Object.fromEntries(columns);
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
