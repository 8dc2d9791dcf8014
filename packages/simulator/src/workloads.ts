import type { InstanceDocument, ReportInput, WorkloadDocument } from '@berth/contracts';
import type { View } from '@berth/view';

const PAGE_ROWS = 1000;

/** The last line of `berth simulate --json`. */
export interface SimulatedState {
  readonly type: 'sim.state';
  readonly workloads: Readonly<Record<string, ReadonlyArray<Omit<InstanceDocument, 'claim'>>>>;
}

export async function readWorkloads(view: View): Promise<WorkloadDocument[]> {
  const workloads: WorkloadDocument[] = [];
  let after: string | undefined;
  do {
    const { rows } = await view.list('workloads', after, PAGE_ROWS);
    workloads.push(...rows.map(([, value]) => JSON.parse(value) as WorkloadDocument));
    after = rows[PAGE_ROWS - 1]?.[0];
  } while (after !== undefined);
  return workloads;
}

export function stateOf(workloads: readonly WorkloadDocument[]): SimulatedState {
  const entries = workloads.map((document) => [
    document.workload,
    document.instances.map(({ instance, state, host, allocations, move }) => ({
      instance,
      state,
      host,
      allocations,
      ...(move && { move }),
    })),
  ]);
  return { type: 'sim.state', workloads: Object.fromEntries(entries) };
}

/** For each of the named workloads, the host of every placed instance, sorted. One that doesn't exist has none. */
export function hostsOf(
  names: readonly string[],
  workloads: readonly WorkloadDocument[],
): Record<string, string[]> {
  const placed = new Map(workloads.map((document) => [document.workload, document.instances]));
  return Object.fromEntries(
    names.map((name) => [name, (placed.get(name) ?? []).map(({ host }) => host).sort()]),
  );
}

/** What the agents would report once everything that they were given has started. */
export function startReports(workloads: readonly WorkloadDocument[]): ReportInput[] {
  return workloads.flatMap(({ workload, instances }) =>
    instances
      .filter(({ state }) => state !== 'running')
      .map(({ instance, host, claim, move }) => ({
        type: 'instance.started',
        provider: move?.to ?? host,
        workload,
        instance,
        claim: move?.claim ?? claim,
      })),
  );
}
