// Converts a batch to the numeric problem that the worker solves. To keep the problem small, interchangeable jobs
// become one job class and equivalent hosts one host class.
import { groupBy } from '@berth/base';
import type { Batch, Job, Plan } from '@berth/engine';
import type { Fleet, Needs, Proposal } from '@berth/state';
import { BatchStrategy } from '../plan/batch-strategy.ts';
import { type IndexedJob, jobKeyOf, tiersOf } from '../plan/jobs.ts';
import { checkedPicksOf } from '../plan/rules.ts';
import { withTentativePlan } from '../plan/tentative-plan.ts';
import type { AllocationOption, JobClass, PlacementRecord, Problem } from '../search/problem.ts';
import { groupIndexer } from './group-index.ts';
import { HostClassifier, type HostCosts, hostsToModel, type TemplatedHost } from './host-classifier.ts';

/** The problem for the worker, and the conversion of the worker's result back to proposals. */
export interface Model {
  readonly problem: Problem;
  /** The greedy plan, as a warm start. */
  readonly start: readonly PlacementRecord[];
  /** Whether the model has every job, host and way to allocate. Only then does its lower bound hold for the batch. */
  readonly isComplete: boolean;
  /** Whether the model has every way to place the job on its hosts. */
  covers(job: number): boolean;
  /** Doesn't read the fleet, which may have changed during the search. */
  planOf(placements: readonly PlacementRecord[]): Plan;
}

/** The jobs of one job class, in arrival order. */
interface JobClassMembers {
  readonly tier: number;
  readonly job: Job;
  readonly entries: readonly IndexedJob[];
  readonly optionSet: number;
  readonly jobCosts: HostCosts;
}

export function buildModel(batch: Batch, greedy: Plan): Model {
  const { jobs, fleet } = batch;
  const strategy = new BatchStrategy(batch);
  const candidates = hostsToModel(batch, greedy, new Set(jobs.map(jobKeyOf)).size);
  const classifier = new HostClassifier(batch, candidates, strategy);
  const tiers = tiersOf(jobs);
  const classes = tiers.flatMap((entries, tier) => jobClassesOf(entries, tier, classifier));
  const covered = new Set(classes.flatMap(({ entries }) => entries.map(([index]) => index)));

  return withTentativePlan(batch, (tentative) => {
    for (const entry of fixedJobs(tiers, covered, greedy)) tentative.tryAdd(entry, greedy[entry[0]] ?? []);
    const fixedPlan = tentative.result.plan;
    const rowContext = { strategy, needs: jobs.at(-1)?.needs as Needs };
    const hostCosts = classes.map(({ jobCosts }) => jobCosts);
    const { hostClasses, hosts } = classifier.classify(hostCosts, rowContext);
    const groupsOf = groupIndexer(fleet, hosts);
    const jobClasses = classes.map(
      ({ tier, job: { needs, count: instancesPerJob }, entries, optionSet }, index): JobClass => {
        const [shares, size] = [strategy.sharesOf(needs), strategy.sizeOf(needs)];
        return {
          index,
          tier,
          jobCount: entries.length,
          instancesPerJob,
          optionSet,
          shares,
          size,
          groups: groupsOf(needs),
        };
      },
    );
    const pools = classifier.pools.rows(rowContext);
    const hasAllOptions = candidates.every(({ numaNodes }) => numaNodes.length === 0);
    return {
      problem: { spreads: strategy.spreads, tierCount: tiers.length, jobClasses, hostClasses, pools },
      start: placementRecordsOf(greedy, classes, hosts, fleet),
      isComplete: hasAllOptions && covered.size === jobs.length && candidates.length === fleet.hosts.size,
      covers: (job) => hasAllOptions && covered.has(job),
      planOf: (placements) => planOf(placements, classes, hosts, fixedPlan),
    };
  });
}

/** Requests that differ, for example by tenant, still form one job class if every rule treats them equally. */
function jobClassesOf(entries: readonly IndexedJob[], tier: number, classifier: HostClassifier): JobClassMembers[] {
  const classes = [...groupBy(entries, ([, job]) => jobKeyOf(job)).values()].flatMap((equalJobs) => {
    const [, job] = equalJobs[0] as IndexedJob;
    const evaluation = classifier.evaluate(job.needs);
    return evaluation ? { tier, job, entries: equalJobs, ...evaluation } : [];
  });
  const keyOf = ({ job, optionSet, jobCosts: { constant, vectors } }: JobClassMembers): string =>
    JSON.stringify([optionSet, job.count, job.needs.memberships, `${constant}`, vectors.map(({ index }) => index)]);
  return [...groupBy(classes, keyOf).values()].map((same) => ({
    ...(same[0] as JobClassMembers),
    entries: same.flatMap((entry) => entry.entries).sort(([a], [b]) => a - b),
  }));
}

/**
 * The jobs outside the model that keep their greedy placement as fixed usage. If greedy failed to place a modelled job,
 * no lower priority is fixed, because it might hold the capacity that this job needs.
 */
function fixedJobs(tiers: readonly IndexedJob[][], covered: ReadonlySet<number>, greedy: Plan): IndexedJob[] {
  const firstIncompleteTier = tiers.findIndex((tier) => tier.some(([index]) => covered.has(index) && !greedy[index]));
  return tiers
    .slice(0, firstIncompleteTier < 0 ? undefined : firstIncompleteTier + 1)
    .flat()
    .filter(([index]) => !covered.has(index) && greedy[index]);
}

function placementRecordsOf(
  plan: Plan,
  classes: readonly JobClassMembers[],
  hosts: readonly TemplatedHost[],
  fleet: Fleet,
): PlacementRecord[] {
  const numbers = new Map(hosts.map(({ host }, number) => [host.name, number]));
  return classes.flatMap(({ entries, job, optionSet }, jobClass) =>
    entries.flatMap(([index]) => {
      const records = (plan[index] ?? []).flatMap((proposal): PlacementRecord[] => {
        const number = numbers.get(proposal.host) as number;
        const { host, template } = hosts[number] as TemplatedHost;
        const option = template.optionOf(optionSet, host, checkedPicksOf(proposal, job.needs, fleet));
        return option ? [[jobClass, number, option.index]] : [];
      });
      return records.length === job.count ? records : [];
    }),
  );
}

/** Gives the placements of each job class to its earliest jobs. */
function planOf(
  placements: readonly PlacementRecord[],
  classes: readonly JobClassMembers[],
  hosts: readonly TemplatedHost[],
  fixedPlan: Plan,
): Plan {
  const plan = [...fixedPlan];
  for (const [jobClass, own] of groupBy(placements, ([jobClass]) => jobClass)) {
    const { entries, job, optionSet } = classes[jobClass] as JobClassMembers;
    const propose = ([, number, option]: PlacementRecord, instance: number): Proposal => {
      const { host, template } = hosts[number] as TemplatedHost;
      return template.proposalOf(instance, host, template.options[optionSet]?.[option] as AllocationOption);
    };
    entries.slice(0, own.length / job.count).forEach(([index], position) => {
      plan[index] = own.slice(position * job.count, (position + 1) * job.count).map(propose);
    });
  }
  return plan;
}
