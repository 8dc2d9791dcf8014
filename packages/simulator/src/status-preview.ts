import {
  type CommandOf,
  type DrainDocument,
  type ProviderNodeDocument,
  type Result,
  type StartReport,
  startReports,
} from '@berth/api';
import type { VirtualCluster } from './virtual-cluster.ts';

interface InstanceName {
  readonly workload: string;
  readonly tenant?: string;
  readonly instance: number;
}

/** An instance that leaves its place. One that was evicted has no `to` if no host takes it. */
export interface Departure extends InstanceName {
  readonly from: string;
  to?: string;
}

export interface StatusPreview {
  readonly moves: Departure[];
  readonly evictions: Departure[];
  readonly stuck: DrainDocument['stuck'];
}

/** Applies the commands, reports every start and move as done until nothing more happens, and says what did. */
export async function previewStatus(
  cluster: VirtualCluster,
  commands: ReadonlyArray<CommandOf<'provider.set'>>,
): Promise<StatusPreview> {
  const names = new Set(commands.flatMap(({ provider, providers }) => providers ?? provider ?? []));
  const departures = new Departures(names);
  const workloads = await cluster.workloads();
  for (const { workload, tenant, instances } of workloads)
    for (const { instance, host, allocations, move } of instances)
      if (move && [host, ...Object.keys(allocations)].some((name) => names.has(name)))
        departures.moves.set(keyOf({ workload, tenant, instance }), {
          workload,
          tenant,
          instance,
          from: host,
          to: move.to,
        });
  cluster.takeNotifications();

  const settle = async (messages: readonly object[], reports: StartReport[] = []): Promise<void> => {
    for (const message of messages) await cluster.sendOne(message);
    for (let due = reports; ; due = []) {
      due.push(...cluster.takeNotifications().flatMap((result) => departures.add(result)));
      if (due.length === 0) return;
      await cluster.sendTogether(due);
    }
  };
  // The moves are assumed to finish in time, so only what is stuck reaches the deadline.
  const hasDeadline = commands.some(({ deadlineSeconds }) => typeof deadlineSeconds === 'number');
  await settle(commands, startReports(workloads));
  if (hasDeadline) await settle(commands.map((command) => ({ ...command, deadlineSeconds: 0 })));

  const stuckOn = ({ provider, drain, children }: ProviderNodeDocument): DrainDocument['stuck'] => [
    ...(drain && names.has(provider) ? drain.stuck : []),
    ...children.flatMap(stuckOn),
  ];
  const stuck = (await cluster.providers()).flatMap(stuckOn);
  return { moves: [...departures.moves.values()], evictions: [...departures.evictions.values()], stuck };
}

class Departures {
  readonly moves = new Map<string, Departure>();
  readonly evictions = new Map<string, Departure>();
  readonly #providers: ReadonlySet<string>;

  constructor(providers: ReadonlySet<string>) {
    this.#providers = providers;
  }

  /** Notes what a notification tells, and returns the reports with which agents would answer it. */
  add({ status, workload = '', tenant, cause, moves = [], placements = [], stopped = [] }: Result): StartReport[] {
    // Other drains go on meanwhile.
    const isCounted = cause?.provider === undefined || this.#providers.has(cause.provider);
    for (const { instance, from, to } of isCounted ? moves : []) {
      const name = { workload, tenant, instance };
      this.moves.set(keyOf(name), { ...name, from: this.moves.get(keyOf(name))?.from ?? from, to });
    }
    for (const { instance, host } of isCounted && status === 'evicted' ? stopped : []) {
      const name = { workload, tenant, instance };
      const earlier = this.evictions.get(keyOf(name)) ?? this.moves.get(keyOf(name));
      this.moves.delete(keyOf(name));
      this.evictions.set(keyOf(name), { ...name, from: earlier?.from ?? host });
    }
    for (const { instance, host } of placements) {
      const key = keyOf({ workload, tenant, instance });
      const departure = this.evictions.get(key) ?? this.moves.get(key);
      if (departure) departure.to = host;
    }
    return [...placements, ...moves.map((move) => ({ ...move, host: move.to }))].map(({ instance, host, claim }) => ({
      type: 'instance.started',
      provider: host,
      workload,
      tenant,
      instance,
      claim,
    }));
  }
}

function keyOf({ workload, tenant, instance }: InstanceName): string {
  return JSON.stringify([workload, tenant, instance]);
}
