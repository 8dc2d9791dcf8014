import { Heap, type HeapItem } from '@berth/base';
import type { Assignment, ModelCandidate, ModelHost, ModelPlacement } from './assignment.ts';
import { type Group, type HostClass, instancesOf, type JobClass } from './problem.ts';

const MAX_DOMAINS_TRIED = 16;

interface QueueEntry extends HeapItem {
  readonly candidate: ModelCandidate;
  readonly representsClass: boolean;
}

/** Places as many more jobs of the class as fit, each instance at its cheapest host. No job is left partly placed. */
export function fillGreedily(assignment: Assignment, jobClass: JobClass, hostClasses: readonly HostClass[]): void {
  const placements = assignment.placementsOf(jobClass);
  const affinity = assignment.newAffinityOf(jobClass);
  const excluded = affinity ? domainsToAvoid(assignment, jobClass, hostClasses, affinity) : undefined;
  const isAllowed = ({ index }: ModelHost): boolean => placements.size > 0 || !excluded?.has(affinity?.domains[index]);
  while (placements.size < instancesOf(jobClass) && placeCheapest(assignment, jobClass, hostClasses, isAllowed));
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
  while (tried.length < MAX_DOMAINS_TRIED && max < instancesOf(jobClass)) {
    placeCheapest(assignment, jobClass, hostClasses, ({ index }) => !tried.includes(domains[index]));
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
export function dropPartialJob(assignment: Assignment, jobClass: JobClass): ModelPlacement[] {
  const placements = assignment.placementsOf(jobClass);
  const surplus = placements.size % jobClass.instancesPerJob;
  const dropped = surplus === 0 ? [] : [...placements].slice(-surplus);
  for (const placement of dropped) assignment.remove(placement);
  return dropped;
}

/**
 * Places instances until all are placed or none fits, by lazy greedy: a placement only raises other costs, so a queued
 * cost is checked again only when it is the lowest. Costs fall only when an affinity group enters another domain; this
 * then stops early and returns true, and the caller must start again.
 */
function placeCheapest(
  assignment: Assignment,
  jobClass: JobClass,
  hostClasses: readonly HostClass[],
  isAllowed: (host: ModelHost) => boolean,
): boolean {
  const queue = new Heap<QueueEntry>(isCheaper);

  function enqueue(host: ModelHost, representsClass: boolean): void {
    const candidate = assignment.bestCandidate(jobClass, host);
    if (candidate) queue.put({ candidate, representsClass, heapIndex: -1 });
  }

  /** A class's empty hosts differ only in their domains, so the first without a group cost represents the rest. */
  function enqueueEmpty({ first, hostCount }: HostClass, from: number): void {
    for (let index = from; index < first + hostCount; index++) {
      const host = assignment.hosts[index] as ModelHost;
      if (host.placements.length > 0 || !isAllowed(host)) continue;
      const cost = assignment.groupCost(jobClass, host);
      if (cost < Number.POSITIVE_INFINITY) enqueue(host, cost === 0);
      if (cost === 0) return;
    }
  }

  for (const hostClass of hostClasses) {
    for (let index = hostClass.first; index < hostClass.first + hostClass.hostCount; index++) {
      const host = assignment.hosts[index] as ModelHost;
      if (host.placements.length > 0 && isAllowed(host)) enqueue(host, false);
    }
    enqueueEmpty(hostClass, hostClass.first);
  }
  for (let entry = queue.first; entry && assignment.jobsOf(jobClass) < jobClass.jobCount; entry = queue.first) {
    queue.remove(entry);
    const { host, cost } = entry.candidate;
    const candidate = assignment.bestCandidate(jobClass, host);
    if (candidate && candidate.cost <= cost) {
      const entersNewDomain = assignment.entersNewDomain(candidate);
      assignment.add(candidate);
      if (entersNewDomain) return true;
    }
    if (candidate) enqueue(host, false);
    if (entry.representsClass) enqueueEmpty(host.hostClass, host.index + 1);
  }
  return false;
}

function isCheaper({ candidate: a }: QueueEntry, { candidate: b }: QueueEntry): boolean {
  return (a.cost - b.cost || a.host.index - b.host.index) < 0;
}
