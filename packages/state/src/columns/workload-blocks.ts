// Some rows of a WorkloadTable as plain data, for a snapshot. A block refers to nothing outside itself.
import { getOrInsert } from '@berth/base';
import type { Provider } from '../model/provider.ts';
import { kindOf } from './instance-table.ts';
import type { StringPool } from './string-pool.ts';
import type { WorkloadTable } from './workload-table.ts';

const BLOCK_BYTES = 400_000;
const BYTES_PER_NUMBER = 4;
/** A name and an id have at most 255 characters each. */
const MAX_NAME_AND_ID_BYTES = 2 * 4 * 255;

export interface WorkloadBlock {
  /** Each workload's name and id, in UTF-8. */
  readonly text: Buffer;
  /** For each workload: the lengths of those two, its arrival, the index of its details and its number of instances. */
  readonly workloads: number[];
  /** For each instance: its number, its claim's serial and time, and the indexes of its host and its details. */
  readonly instances: number[];
  readonly hosts: string[];
  readonly workloadDetails: string[];
  readonly instanceDetails: string[];
}

/** Each block shows its workloads as they are when it is asked for. */
export function* packWorkloads(table: WorkloadTable): Generator<WorkloadBlock> {
  const { names, ids, instances } = table;
  const rows = table.rowsWithEntity();
  for (let isDone = false; !isDone; ) {
    const text = Buffer.allocUnsafe(BLOCK_BYTES + MAX_NAME_AND_ID_BYTES);
    const hosts = new Dictionary((list) => instances.byProvider.providerOf(list).name);
    const workloadDetails = new Dictionary((id) => table.details.text(id));
    const instanceDetails = new Dictionary((id) => instances.details.text(id));
    const [workloadNumbers, instanceNumbers]: [number[], number[]] = [[], []];
    const [own, ofInstances] = [names.columns, instances.rows.columns];
    let length = 0;
    const append = (pool: Pick<StringPool, 'copyTo' | 'bytesIn'>, id: number): number => {
      pool.copyTo(id, text, length);
      length += pool.bytesIn(id);
      return pool.bytesIn(id);
    };
    const bytes = (): number =>
      length +
      (workloadNumbers.length + instanceNumbers.length) * BYTES_PER_NUMBER +
      (hosts.characters + workloadDetails.characters + instanceDetails.characters);
    while (bytes() < BLOCK_BYTES) {
      const row: number | undefined = rows.next().value;
      isDone = row === undefined;
      if (row === undefined) break;
      const instanceRows = table.instanceRows(row);
      const details = workloadDetails.indexOf(own.details[row] as number);
      workloadNumbers.push(append(names, row), append(ids, own.id[row] as number));
      workloadNumbers.push(own.arrival[row] as number, details, instanceRows.length);
      for (const each of instanceRows) {
        instanceNumbers.push(
          ofInstances.number[each] as number,
          ofInstances.claimSerial[each] as number,
          ofInstances.claimedAt[each] as number,
          hosts.indexOf(ofInstances.host[each] as number),
          instanceDetails.indexOf(ofInstances.details[each] as number),
        );
      }
    }
    yield {
      text: text.subarray(0, length),
      workloads: workloadNumbers,
      instances: instanceNumbers,
      hosts: hosts.texts,
      workloadDetails: workloadDetails.texts,
      instanceDetails: instanceDetails.texts,
    };
  }
}

/**
 * Adds a block's workloads, and calls `onAdded` with the row of each. It skips one that the table has already: that was
 * deleted and created again while the blocks were packed, so the ledger's tail has its final records.
 */
export function unpackWorkloads(
  block: WorkloadBlock,
  table: WorkloadTable,
  provider: (name: string) => Provider,
  onAdded: (row: number) => void,
): void {
  const { names, ids, instances } = table;
  const hosts = block.hosts.map(provider);
  const workloadDetails = block.workloadDetails.map((text) => table.details.add(text));
  const instanceDetails = block.instanceDetails.map((text) => instances.details.add(text));
  const kinds = instanceDetails.map((id) => kindOf(instances.details.value(id)));
  let [textAt, workloadAt, instanceAt] = [0, 0, 0];
  const ofWorkload = (): number => block.workloads[workloadAt++] as number;
  const ofInstance = (): number => block.instances[instanceAt++] as number;
  while (workloadAt < block.workloads.length) {
    const nameEnd = textAt + ofWorkload();
    const row = names.addBytes(block.text, textAt, nameEnd);
    textAt = nameEnd + ofWorkload();
    const [arrival, details, count] = [ofWorkload(), workloadDetails[ofWorkload()] as number, ofWorkload()];
    const isNew = !table.hasEntity(row);
    if (isNew) table.fill(row, ids.addBytes(block.text, nameEnd, textAt), arrival, table.details.retain(details));
    for (let index = 0; index < count; index++) {
      const [number, serial, claimedAt] = [ofInstance(), ofInstance(), ofInstance()];
      const [host, detailsIndex] = [hosts[ofInstance()] as Provider, ofInstance()];
      if (!isNew) continue;
      const id = instances.details.retain(instanceDetails[detailsIndex] as number);
      instances.fill(table.addInstance(row, number), kinds[detailsIndex] ?? 0, serial, claimedAt, host, id);
    }
    names.release(row);
    if (isNew) onAdded(row);
  }
  for (const id of workloadDetails) table.details.release(id);
  for (const id of instanceDetails) instances.details.release(id);
}

/** Numbers the different values of a column in the order in which they appear. */
class Dictionary {
  readonly texts: string[] = [];
  characters = 0;
  readonly #indexes = new Map<number, number>();
  readonly #textOf: (value: number) => string;

  constructor(textOf: (value: number) => string) {
    this.#textOf = textOf;
  }

  indexOf(value: number): number {
    return getOrInsert(this.#indexes, value, () => {
      const text = this.#textOf(value);
      this.characters += text.length;
      return this.texts.push(text) - 1;
    });
  }
}
