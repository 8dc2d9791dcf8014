import type { InstanceDocument, WorkloadDocument } from '@berth/contracts';

/** The last line of `berth simulate --json`. */
export interface SimulatedState {
  readonly type: 'sim.state';
  readonly workloads: Readonly<Record<string, ReadonlyArray<Omit<InstanceDocument, 'claim'>>>>;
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
