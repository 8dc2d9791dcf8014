import { type Consumer, encodeLedgerValue, type Workload } from '@berth/state';
import { encodeWorkloadRow, instanceRowKey, numberOf } from '@berth/state/view';
import type { ViewRow } from '@berth/transport';

export function consumersOf({ instances, waits }: Workload): Consumer[] {
  return [...instances.values(), ...waits.values()];
}

/** Adds all the rows of a workload. */
export function addWorkloadRows(workload: Workload, rows: ViewRow[]): void {
  const { entity } = workload;
  const others: number[] = [];
  let first: string | undefined;
  for (const consumer of consumersOf(workload)) {
    const [number, value] = [numberOf(consumer), encodeLedgerValue(consumer)];
    if (number === 0) {
      first = value;
    } else {
      others.push(number);
      rows.push(instanceRow(entity.workload, number, value));
    }
  }
  addListedWorkload(entity.workload, encodeWorkloadRow(encodeLedgerValue(entity), first, others), rows);
}

/** Adds or removes a workload's own row and its name. */
export function addListedWorkload(key: string, value: string | null, rows: ViewRow[]): void {
  rows.push({ table: 'workloads', key, value }, { table: 'workloads:order', key, value: value && '' });
}

/** A workload's own row. The ledger values that are given need not be encoded again. */
export function workloadRow({ entity, instances, waits }: Workload, value?: string, firstValue?: string): ViewRow {
  const first = firstValue === undefined ? (instances.get(0) ?? waits.get(0)) : undefined;
  const others = [...instances.keys(), ...waits.keys()].filter((number) => number > 0);
  const row = encodeWorkloadRow(
    value ?? encodeLedgerValue(entity),
    first ? encodeLedgerValue(first) : firstValue,
    others,
  );
  return { table: 'workloads', key: entity.workload, value: row };
}

export function instanceRow(workload: string, number: number, value: string | null): ViewRow {
  return { table: 'instances', key: instanceRowKey(workload, number), value };
}
