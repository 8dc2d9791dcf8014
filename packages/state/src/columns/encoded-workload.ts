import { getOrInsert } from '@berth/base';
import type { WaitEntity } from '../formats/entities.ts';
import { encodeLedgerValue, VERSION_PREFIX } from '../formats/ledger-records.ts';
import { OWN_HOST } from '../model/occupants.ts';
import type { InstanceDetails } from './instance-table.ts';
import type { WorkloadTable } from './workload-table.ts';

/** The JSON of what instances with the same details have in common. */
interface Template {
  /** A ledger value that lacks the instance's own fields, and its closing brace. */
  readonly start: string;
  /** Each provider's name as JSON, or undefined for the instance's host, and the amounts. */
  readonly allocations: ReadonlyArray<readonly [provider: string | undefined, amounts: string]>;
}

const TEMPLATES = new WeakMap<InstanceDetails, Template>();

/**
 * A workload's ledger values, put together from the JSON that the columns hold. That is several times faster than
 * building the entities and encoding them, and parses no `spec`. It is valid until the state changes.
 */
export class EncodedWorkload {
  readonly name: string;
  /** The number of each instance, and then the first number of each wait. */
  readonly numbers: readonly number[];
  readonly #table: WorkloadTable;
  readonly #row: number;
  readonly #quotedName: string;
  readonly #instanceRows: readonly number[];
  readonly #waits: ReadonlyMap<number, WaitEntity> | undefined;

  constructor(table: WorkloadTable, row: number, name: string, waits: ReadonlyMap<number, WaitEntity> | undefined) {
    this.name = name;
    this.#table = table;
    this.#row = row;
    this.#quotedName = JSON.stringify(name);
    this.#instanceRows = table.instanceRows(row);
    this.#waits = waits;
    const numbers = this.#instanceRows.map((each) => table.instances.rows.columns.number[each] as number);
    this.numbers = waits ? [...numbers, ...waits.keys()] : numbers;
  }

  entityValue(): string {
    const { names, ids, details } = this.#table;
    const id = JSON.stringify(ids.textAt(names.columns.id[this.#row] as number));
    const arrival = names.columns.arrival[this.#row];
    const rest = details.text(names.columns.details[this.#row] as number).slice(1);
    return `${VERSION_PREFIX}"type":"workload","workload":${this.#quotedName},"id":${id},"arrival":${arrival},${rest}`;
  }

  /** The value of the instance or wait at this index of `numbers`. */
  consumerValue(index: number): string {
    const [row, number] = [this.#instanceRows[index], this.numbers[index] as number];
    if (row === undefined) return encodeLedgerValue(this.#waits?.get(number) as WaitEntity);
    const { instances } = this.#table;
    const { claimSerial, claimedAt } = instances.rows.columns;
    const details = instances.detailsAt(row);
    const { start, allocations } = getOrInsert(TEMPLATES, details, () => templateOf(details));
    const host = JSON.stringify(instances.hostAt(row).name);
    let amounts = '';
    for (const [provider = host, json] of allocations) amounts += `${amounts && ','}${provider}:${json}`;
    const names = `"workload":${this.#quotedName},"instance":${number},"claim":"c${claimSerial[row]}"`;
    return `${start},${names},"claimedAt":${claimedAt[row]},"host":${host},"allocations":{${amounts}}}`;
  }
}

function templateOf(details: InstanceDetails): Template {
  const blanks = { workload: undefined, instance: undefined, claim: undefined, claimedAt: undefined, host: undefined };
  const shared = JSON.stringify({ ...details, ...blanks, allocations: undefined });
  return {
    start: VERSION_PREFIX + shared.slice(1, -1),
    allocations: Object.entries(details.allocations).map(([name, amounts]) => [
      name === OWN_HOST ? undefined : JSON.stringify(name),
      JSON.stringify(amounts),
    ]),
  };
}
