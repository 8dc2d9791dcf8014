// Replays a trace through the real services in virtual time, as the jobs' owners and the nodes' agents.
import type { Placement, Result } from '@berth/api';
import { Heap, type HeapItem } from '@berth/base';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import type { Amounts, Job, Run, Trace } from './model.ts';

/** Jobs that still wait after the fleet has been empty for this long, with none to come, never start. */
const MAX_IDLE_MS = 7 * 24 * 3_600_000;
const NODE_PREFIX = 'node-';

/** The smallest node that fits, and among those the fullest. The baselines have best fit too. */
const BEST_FIT = { strategy: 'pack', costs: { hostSize: 16 } };

export interface BerthOptions {
  /** Applied after `BEST_FIT`. */
  readonly policy?: unknown;
  readonly preemptible?: boolean;
}

/** A job that Berth has been sent and has not released. Times are the clock's. */
interface Submitted extends HeapItem {
  readonly job: Job;
  readonly workload: string;
  /** The parts that may start, by instance number. The job runs while it has them all. */
  readonly placements: Map<number, Placement>;
  startedAt: number;
}

export async function replayBerth(trace: Trace, options: BerthOptions = {}): Promise<Run[]> {
  const cluster = await startVirtualCluster();
  try {
    return await new Driver(cluster, trace, options).replay();
  } finally {
    await cluster.stop();
  }
}

class Driver {
  readonly #cluster: VirtualCluster;
  readonly #trace: Trace;
  readonly #options: BerthOptions;
  readonly #tenants: ReadonlyMap<string, string>;
  readonly #submitted = new Map<string, Submitted>();
  readonly #running = new Heap<Submitted>((a, b) => finishOf(a) < finishOf(b));
  readonly #runs: Run[] = [];
  /** Messages to send before any time passes. */
  readonly #outbox: object[] = [];
  #origin = 0;

  constructor(cluster: VirtualCluster, trace: Trace, options: BerthOptions) {
    this.#cluster = cluster;
    this.#trace = trace;
    this.#options = options;
    // A log's user may be any text, and a tenant's name may not.
    const users = new Set(trace.jobs.map(({ user }) => user));
    this.#tenants = new Map([...users].map((user, index) => [user, `user-${index}`]));
  }

  async replay(): Promise<Run[]> {
    const { clock } = this.#cluster;
    const { jobs } = this.#trace;
    await this.#setUp();
    this.#origin = clock.now();
    const arrivalOf = (index: number): number => this.#origin + 1000 * (jobs[index]?.submit ?? Infinity);
    for (let next = 0; next < jobs.length || this.#submitted.size > 0; ) {
      const due = Math.min(arrivalOf(next), finishOf(this.#running.first));
      await this.#advanceTo(Number.isFinite(due) ? due : clock.now() + MAX_IDLE_MS);
      if (!Number.isFinite(due) && this.#outbox.length === 0) break;
      for (let first = this.#running.first; first && finishOf(first) <= clock.now(); first = this.#running.first)
        this.#finish(first);
      await this.#flush();
      while (arrivalOf(next) <= clock.now()) this.#boot(next++);
      await this.#flush();
    }
    return this.#runs;
  }

  async #setUp(): Promise<void> {
    const { policy = {} } = this.#options;
    this.#outbox.push({ type: 'policy.set', policy: BEST_FIT }, { type: 'policy.set', policy });
    for (const tenant of this.#tenants.values()) this.#outbox.push({ type: 'tenant.set', tenant, weight: 1 });
    // Commands and reports have no order between them, and the policy may concern new providers.
    await this.#flush();
    for (const [index, node] of this.#trace.nodes.entries())
      this.#outbox.push({ type: 'provider.inventory', provider: NODE_PREFIX + index, inventory: resourcesOf(node) });
    await this.#flush();
  }

  /** Goes from timer to timer, and returns early if one of Berth's starts or stops a job. */
  async #advanceTo(time: number): Promise<void> {
    const { clock } = this.#cluster;
    const cancel = clock.after(time - clock.now(), () => {});
    while (clock.now() < time && this.#outbox.length === 0) {
      await clock.step();
      for (const notification of this.#cluster.takeNotifications()) this.#onResult(notification);
    }
    cancel();
  }

  async #flush(): Promise<void> {
    while (this.#outbox.length > 0) {
      const results = await this.#cluster.sendTogether(this.#outbox.splice(0));
      for (const result of [...results, ...this.#cluster.takeNotifications()]) this.#onResult(result);
    }
  }

  #boot(index: number): void {
    const job = this.#trace.jobs[index];
    const workload = `job-${index}`;
    this.#submitted.set(workload, { job, workload, placements: new Map(), startedAt: 0, heapIndex: -1 });
    this.#outbox.push({
      type: 'boot',
      workload,
      tenant: this.#tenants.get(job.user),
      resources: resourcesOf(job.shape),
      count: job.shape.parts,
      gang: true,
      durationSeconds: job.limit,
      preemptible: this.#options.preemptible,
      wait: true,
    });
  }

  #onResult(result: Result): void {
    const { status, workload = '', reason } = result;
    if (status === 'applied' || status === 'waiting') return;
    const submitted = this.#submitted.get(workload);
    if (status === 'placed' || status === 'evicted' || status === 'released') {
      // What is said of a job after its agents have reported its end changes nothing.
      if (!submitted) return;
      if (status === 'placed') this.#onPlaced(submitted, result);
      else this.#onStopped(submitted, result);
      return;
    }
    const subject = submitted ? `job ${submitted.job.id}` : 'a message';
    throw new Error(`Berth answered ${subject} with ${status}: ${reason?.message}`);
  }

  #onPlaced(submitted: Submitted, { placements = [], time }: Result): void {
    for (const placement of placements)
      if (!placement.startsAfter) submitted.placements.set(placement.instance, placement);
    if (submitted.heapIndex >= 0 || submitted.placements.size < submitted.job.shape.parts) return;
    submitted.startedAt = Date.parse(time);
    this.#running.put(submitted);
    this.#report('instance.started', submitted);
  }

  /** An evicted job loses its work, and starts from the beginning when it is placed again. */
  #onStopped(submitted: Submitted, { status, stopped = [], time }: Result): void {
    const { workload, placements, heapIndex } = submitted;
    const isCompleted = heapIndex >= 0 && this.#endRun(submitted, Date.parse(time)).completed;
    placements.clear();
    if (status === 'released' || isCompleted) this.#submitted.delete(workload);
    // It was evicted at the very instant of its end, and would otherwise run again.
    if (status === 'evicted' && isCompleted) this.#outbox.push({ type: 'release', workload });
    for (const { host, claim } of stopped) this.#outbox.push({ type: 'instance.stopped', provider: host, claim });
  }

  #finish(submitted: Submitted): void {
    this.#endRun(submitted, this.#cluster.clock.now());
    this.#submitted.delete(submitted.workload);
    this.#report('instance.finished', submitted);
  }

  #endRun(submitted: Submitted, endedAt: number): Run {
    const run = {
      job: submitted.job,
      start: (submitted.startedAt - this.#origin) / 1000,
      end: (endedAt - this.#origin) / 1000,
      nodes: [...submitted.placements.values()].map(({ host }) => Number(host.slice(NODE_PREFIX.length))),
      completed: endedAt >= finishOf(submitted),
    };
    this.#running.remove(submitted);
    this.#runs.push(run);
    return run;
  }

  #report(type: 'instance.started' | 'instance.finished', { workload, placements }: Submitted): void {
    for (const { host, instance, claim } of placements.values())
      this.#outbox.push({ type, provider: host, workload, instance, claim });
  }
}

function finishOf(running: Submitted | undefined): number {
  return running ? running.startedAt + 1000 * running.job.runTime : Infinity;
}

function resourcesOf({ cpus, memoryMb }: Amounts): Record<string, number> {
  return memoryMb > 0 ? { VCPU: cpus, MEMORY_MB: memoryMb } : { VCPU: cpus };
}
