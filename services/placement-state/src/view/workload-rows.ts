import type { Consumer, EncodedWorkload, Workload } from '@berth/state';
import { encodeWorkloadRow, instanceRowKey } from '@berth/state/view';
import type { ViewRow } from '@berth/transport';

export function consumersOf({ instances, waits }: Workload): Consumer[] {
  return [...instances.values(), ...waits.values()];
}

/** Adds all the rows of a workload. */
export function addWorkloadRows(workload: EncodedWorkload, rows: ViewRow[]): void {
  workload.numbers.forEach((number, index) => {
    if (number > 0) rows.push(instanceRow(workload.name, number, workload.consumerValue(index)));
  });
  addListedWorkload(workload.name, ownRowOf(workload), rows);
}

/** Adds or removes a workload's own row and its name. */
export function addListedWorkload(key: string, value: string | null, rows: ViewRow[]): void {
  rows.push({ table: 'workloads', key, value }, { table: 'workloads:order', key, value: value === null ? null : '' });
}

export function ownRowOf(workload: EncodedWorkload): string {
  const index = workload.numbers.indexOf(0);
  const others = workload.numbers.filter((number) => number > 0);
  return encodeWorkloadRow(workload.entityValue(), index < 0 ? undefined : workload.consumerValue(index), others);
}

export function instanceRow(workload: string, number: number, value: string | null): ViewRow {
  return { table: 'instances', key: instanceRowKey(workload, number), value };
}
