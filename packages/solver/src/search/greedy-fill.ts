import { Heap, type HeapItem } from '@berth/base';
import type { Assignment, Candidate, Host, Placement } from './assignment.ts';
import type { Group, HostClass, JobClass } from './problem.ts';

const MAX_DOMAINS_TRIED = 16;

interface QueueEntry extends HeapItem {
  readonly candidate: Candidate;
  readonly representsClass: boolean;
}

/** Places as many more jobs of the class as fit, each instance at its cheapest host. No job is left partly placed. */
export function fillGreedily(assignment: Assignment, jobClass: JobClass, hostClasses: readonly HostClass[]): void {
  const placements = assignment.placementsOf(jobClass);
  const affinity = assignment.newAffinityOf(jobClass);
  const excluded = affinity ? domainsToAvoid(assignment, jobClass, hostClasses, affinity) : undefined;
  const isAllowed = ({ index }: Host): boolean => placements.size > 0 || !excluded?.has(affinity?.domains[index]);
  while (
    placements.size < jobClass.jobs * jobClass.count &&
    new LazyGreedy(assignment, jobClass, hostClasses, isAllowed).run()
  );
  dropPartialJob(assignment, jobClass);
}

/** Tries domains for a new affinity group, cheapest first. Returns those before the one that fits the most members. */
function domainsToAvoid(
  assignment: Assignment,
  jobClass: JobClass,
  hostClasses: readonly HostClass[],
  { domains }: Group,
): Set<number | undefined> {
  const tried: Array<number | undefined> = [];
  let [max, best] = [0, 0];
  while (tried.length < MAX_DOMAINS_TRIED && max < jobClass.jobs * jobClass.count) {
    new LazyGreedy(assignment, jobClass, hostClasses, ({ index }) => !tried.includes(domains[index])).run();
    const placements = [...assignment.placementsOf(jobClass)];
    for (const placement of placements) assignment.remove(placement);
    if (!placements[0]) break;
    // For a soft affinity group, the last placement may be the one that left the domain.
    const domain = domains[placements[0].host.index];
    const fitted = placements.filter(({ host }) => domains[host.index] === domain).length;
    if (fitted > max) [max, best] = [fitted, tried.length];
    tried.push(domain);
  }
  return new Set(tried.slice(0, best));
}

/** Removes the instances of an incomplete job, and returns their placements. */
export function dropPartialJob(assignment: Assignment, jobClass: JobClass): Placement[] {
  const placements = assignment.placementsOf(jobClass);
  const surplus = placements.size % jobClass.count;
  const dropped = surplus === 0 ? [] : [...placements].slice(-surplus);
  for (const placement of dropped) assignment.remove(placement);
  return dropped;
}

/** Lazy greedy: a placement only raises other costs, so a queued cost is checked again only when it is the lowest. */
class LazyGreedy {
  readonly #assignment: Assignment;
  readonly #jobClass: JobClass;
  readonly #isAllowed: (host: Host) => boolean;
  readonly #queue = new Heap<QueueEntry>(
    (a, b) => (a.candidate.cost - b.candidate.cost || a.candidate.host.index - b.candidate.host.index) < 0,
  );

  constructor(
    assignment: Assignment,
    jobClass: JobClass,
    hostClasses: readonly HostClass[],
    isAllowed: (host: Host) => boolean,
  ) {
    this.#isAllowed = isAllowed;
    this.#assignment = assignment;
    this.#jobClass = jobClass;
    for (const hostClass of hostClasses) {
      for (let index = hostClass.first; index < hostClass.first + hostClass.hosts; index++) {
        const host = assignment.hosts[index] as Host;
        if (host.placements.length > 0 && isAllowed(host)) this.#enqueue(host, false);
      }
      this.#enqueueEmpty(hostClass, hostClass.first);
    }
  }

  /**
   * Places instances until all are placed or none fits. Costs fall only when an affinity group enters another domain;
   * this then stops early and returns true, and the caller must start again with a new queue.
   */
  run(): boolean {
    const [assignment, jobClass] = [this.#assignment, this.#jobClass];
    for (
      let entry = this.#queue.first;
      entry && assignment.jobsOf(jobClass) < jobClass.jobs;
      entry = this.#queue.first
    ) {
      this.#queue.remove(entry);
      const { host, cost } = entry.candidate;
      const candidate = assignment.bestCandidate(jobClass, host);
      if (candidate && candidate.cost <= cost) {
        const entersNewDomain = assignment.entersNewDomain(candidate);
        assignment.add(candidate);
        if (entersNewDomain) return true;
      }
      if (candidate) this.#enqueue(host, false);
      if (entry.representsClass) this.#enqueueEmpty(host.hostClass, host.index + 1);
    }
    return false;
  }

  /** A class's empty hosts differ only in their domains, so the first without a group cost represents the rest. */
  #enqueueEmpty({ first, hosts }: HostClass, from: number): void {
    for (let index = from; index < first + hosts; index++) {
      const host = this.#assignment.hosts[index] as Host;
      if (host.placements.length > 0 || !this.#isAllowed(host)) continue;
      const cost = this.#assignment.groupCost(this.#jobClass, host);
      if (cost < Number.POSITIVE_INFINITY) this.#enqueue(host, cost === 0);
      if (cost === 0) return;
    }
  }

  #enqueue(host: Host, representsClass: boolean): void {
    const candidate = this.#assignment.bestCandidate(this.#jobClass, host);
    if (candidate) this.#queue.put({ candidate, representsClass, heapIndex: -1 });
  }
}
