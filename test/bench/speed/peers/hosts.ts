// The dataset grouped by host, which is how Nova and Placement store it.
import type { Amounts, Machine, SyntheticDataset } from '../../datasets/synthetic.ts';

export const CLASSES = ['VCPU', 'MEMORY_MB', 'DISK_GB'] as const;

export interface Host extends Machine {
  readonly used: Amounts;
  readonly instances: number;
  /** The aggregates' names. The host's zone is not among them. */
  readonly aggregates: readonly string[];
}

export function hostsOf({ machines, instances, aggregates }: SyntheticDataset): Host[] {
  const hosts = machines.map((machine) => ({
    ...machine,
    used: { VCPU: 0, MEMORY_MB: 0, DISK_GB: 0 },
    instances: 0,
    aggregates: [] as string[],
  }));
  const byName = new Map(hosts.map((host) => [host.name, host]));
  function named(name: string): (typeof hosts)[number] {
    const host = byName.get(name);
    if (host === undefined) throw new Error(`The dataset has no host ${name}`);
    return host;
  }
  for (const instance of instances) {
    const host = named(instance.host);
    host.instances++;
    for (const name of CLASSES) host.used[name] += instance.shape.resources[name];
  }
  for (const aggregate of aggregates)
    for (const member of aggregate.hosts) named(member).aggregates.push(aggregate.name);
  return hosts;
}
