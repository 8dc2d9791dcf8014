import { type InstanceDocument, type ProviderDocument, parseJson, type WorkloadDocument } from '@berth/api';
import type { ListedTable, View } from '@berth/transport';

const PAGE_ROWS = 1000;

export function readWorkloads(view: View): Promise<WorkloadDocument[]> {
  return readAll(view, 'workloads');
}

export function readProviders(view: View): Promise<ProviderDocument[]> {
  return readAll(view, 'providers');
}

async function readAll<Document>(view: View, table: ListedTable): Promise<Document[]> {
  const documents: Document[] = [];
  let after: string | undefined;
  do {
    const { rows } = await view.list(table, after, PAGE_ROWS);
    documents.push(...rows.map(([, value]) => parseJson<Document>(value)));
    after = rows[PAGE_ROWS - 1]?.[0];
  } while (after !== undefined);
  return documents;
}

/** The last line of `berth simulate --json`. */
export interface SimulatedState {
  readonly type: 'sim.state';
  readonly workloads: Readonly<Record<string, ReadonlyArray<Omit<InstanceDocument, 'claim'>>>>;
}

export function simulatedStateOf(workloads: readonly WorkloadDocument[]): SimulatedState {
  const entries = workloads.map((document) => [
    document.workload,
    document.instances.map(({ claim: _, ...instance }) => instance),
  ]);
  return { type: 'sim.state', workloads: Object.fromEntries(entries) };
}
