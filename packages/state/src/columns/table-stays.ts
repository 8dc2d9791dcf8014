import type { Definition } from '@berth/api';
import type { WaitEntity } from '../formats/entities.ts';
import { type Stay, staysOf } from '../model/stays.ts';
import type { WorkloadTable } from './workload-table.ts';

/** The stays of the workloads that pass the test. It builds no instance, which makes it several times faster. */
export function* staysIn(
  table: WorkloadTable,
  waits: readonly WaitEntity[],
  test: (definition: Definition) => boolean,
  isCounted: (row: number) => boolean,
): Generator<Stay> {
  const { instances, names } = table;
  for (const workload of table.rowsWithEntity()) {
    const definition = table.definitionAt(workload) as Definition;
    for (const row of test(definition) ? table.instanceRows(workload) : [])
      if (isCounted(row)) yield* staysOf(instances.detailsAt(row), definition, instances.hostAt(row).name);
  }
  for (const wait of waits) {
    const definition = table.definitionAt(names.find(wait.workload));
    if (definition && test(definition)) yield* staysOf(wait, definition);
  }
}
