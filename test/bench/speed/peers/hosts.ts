// The work host by host, which is how both peers keep it.
import type { Amounts, Machine, Work } from '../work.ts';

export const CLASSES = ['VCPU', 'MEMORY_MB', 'DISK_GB'] as const;

export interface Host extends Machine {
  readonly used: Amounts;
  readonly instances: number;
  /** Their names. Its zone is not among them. */
  readonly aggregates: readonly string[];
}

export function hostsOf({ machines, residents, aggregates }: Work): Host[] {
  const hosts = machines.map((machine) => ({
    ...machine,
    used: { VCPU: 0, MEMORY_MB: 0, DISK_GB: 0 },
    instances: 0,
    aggregates: [] as string[],
  }));
  const byName = new Map(hosts.map((host) => [host.name, host]));
  function named(name: string): (typeof hosts)[number] {
    const host = byName.get(name);
    if (host === undefined) throw new Error(`The work has no host ${name}`);
    return host;
  }
  for (const resident of residents) {
    const host = named(resident.host);
    host.instances++;
    for (const name of CLASSES) host.used[name] += resident.shape.resources[name];
  }
  for (const aggregate of aggregates)
    for (const member of aggregate.hosts) named(member).aggregates.push(aggregate.name);
  return hosts;
}
