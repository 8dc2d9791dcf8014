import type { InstanceDocument, ProviderDocument, WorkloadDocument } from '@berth/api';
import { groupBy } from '@berth/base';
import type { Plugins } from '@berth/engine';
import { type Fleet, StateStore, workloadDocument } from '@berth/state';
import type { Snapshot } from '@berth/state/backup';
import { readProviders, readWorkloads } from '@berth/state/view';
import type { View } from '@berth/transport';

export async function readAllWorkloads(view: View): Promise<WorkloadDocument[]> {
  const { rows: names } = await view.list('workloads:order', undefined, Number.MAX_SAFE_INTEGER);
  return (await readWorkloads(view, names)).rows.flatMap((workload) => (workload ? workloadDocument(workload) : []));
}

export async function readAllProviders(view: View): Promise<ProviderDocument[]> {
  const { rows: names } = await view.list('providers:order', undefined, Number.MAX_SAFE_INTEGER);
  return (await readProviders(view, names)).rows.flatMap((document) => document ?? []);
}

/** The last line of `berth simulate --json`. */
export interface SimulatedState {
  readonly type: 'sim.state';
  readonly workloads: Readonly<Record<string, ReadonlyArray<Omit<InstanceDocument, 'claim'>>>>;
}

export function simulatedStateOf(workloads: readonly WorkloadDocument[]): SimulatedState {
  const entries = [...byScenarioName(workloads)].map(([name, { instances }]) => [
    name,
    instances.map(({ claim: _, ...instance }) => instance),
  ]);
  return { type: 'sim.state', workloads: Object.fromEntries(entries) };
}

/** A name that several tenants hold is written `TENANT/NAME`. */
export function byScenarioName(workloads: readonly WorkloadDocument[]): Map<string, WorkloadDocument> {
  const holders = [...groupBy(workloads, ({ workload }) => workload).values()];
  return new Map(
    holders.flatMap((all) => all.map((each) => [all.length > 1 ? withTenant(each) : each.workload, each])),
  );
}

export function withTenant({ tenant, workload }: WorkloadDocument): string {
  return `${tenant}/${workload}`;
}

export function fleetOf({ entities, commit }: Snapshot, plugins?: Plugins): Fleet {
  const state = new StateStore({ ...plugins, keepsReceipts: false });
  for (const entity of entities) state.put(entity);
  state.fleet.time = commit.time;
  return state.fleet;
}
