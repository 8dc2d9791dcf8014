import { groupBy } from '@berth/collections';
import type { Proposal } from '@berth/contracts';
import type { Fleet, Needs } from '@berth/fleet';
import { type Batch, type Entry, type Job, likenessOf, type Plan, tiersOf } from '../batch.ts';
import { picksIn } from '../rules.ts';
import { Strategy } from '../strategy.ts';
import { onTrial } from '../trial.ts';
import { GroupRegister } from './groups.ts';
import type { Kind, Option, Problem, SeatRecord } from './problem.ts';
import { hostsToSurvey, Survey, type Surveyed } from './survey.ts';
import type { Verdict } from './verdicts.ts';

/** A batch as a problem for the worker, and the way back from its seats to proposals. */
export interface Model {
  readonly problem: Problem;
  /** The greedy plan. */
  readonly start: readonly SeatRecord[];
  /** Whether it has every job and every host, so that its bound is the batch's. */
  readonly isWhole: boolean;
  covers(job: number): boolean;
  /** Doesn't read the fleet. */
  planOf(seats: readonly SeatRecord[]): Plan;
}

/** The jobs behind a kind, in order of arrival. */
interface Cohort {
  readonly tier: number;
  readonly job: Job;
  readonly entries: readonly Entry[];
  readonly form: number;
  readonly verdict: Verdict;
}

export function buildModel(batch: Batch, greedy: Plan): Model {
  const { jobs, fleet } = batch;
  const strategy = new Strategy(batch);
  const candidates = hostsToSurvey(batch, greedy, new Set(jobs.map(likenessOf)).size);
  const survey = new Survey(batch, candidates, strategy);
  const tiers = tiersOf(jobs);
  const cohorts = tiers.flatMap((entries, tier) => cohortsOf(entries, tier, survey));
  const covered = new Set(cohorts.flatMap(({ entries }) => entries.map(([index]) => index)));

  return onTrial(batch, (trial) => {
    for (const entry of keepers(tiers, covered, greedy)) trial.take(entry, greedy[entry[0]] ?? []);
    const kept = trial.result.plan;
    const gauge = { strategy, needs: jobs.at(-1)?.needs as Needs };
    const { sites, hosts } = survey.sitesFor(
      cohorts.map(({ verdict }) => verdict),
      gauge,
    );
    const groups = new GroupRegister(
      fleet,
      hosts.map(({ host }) => host),
    );
    const kinds = cohorts.map(({ tier, job, entries, form }, index): Kind => {
      const [size, members] = [strategy.sizeOf(job.needs), groups.membersOf(job.needs)];
      return {
        index,
        tier,
        jobs: entries.length,
        count: job.count,
        form,
        shares: strategy.sharesOf(job.needs),
        size,
        members,
      };
    });
    return {
      problem: {
        spreads: strategy.spreads,
        tiers: tiers.length,
        kinds,
        sites,
        pools: survey.pools.rows(gauge),
      },
      start: seatsOf(greedy, cohorts, hosts, fleet),
      isWhole: covered.size === jobs.length && candidates.length === fleet.hosts.size,
      covers: (job) => covered.has(job),
      planOf: (seats) => planOf(seats, cohorts, hosts, kept),
    };
  });
}

/** Requests that differ, say by tenant, still make one kind when every rule treats them alike. */
function cohortsOf(entries: readonly Entry[], tier: number, survey: Survey): Cohort[] {
  const cohorts = [...groupBy(entries, ([, job]) => likenessOf(job)).values()].flatMap((alike) => {
    const [, job] = alike[0] as Entry;
    const terms = survey.termsOf(job.needs);
    return terms ? { tier, job, entries: alike, ...terms } : [];
  });
  const keyOf = ({ job, form, verdict: { everywhere, columns } }: Cohort): string =>
    JSON.stringify([
      form,
      job.count,
      job.needs.memberships,
      `${everywhere}`,
      columns.map(({ index }) => index),
    ]);
  return [...groupBy(cohorts, keyOf).values()].map((same) => ({
    ...(same[0] as Cohort),
    entries: same.flatMap((cohort) => cohort.entries).sort(([a], [b]) => a - b),
  }));
}

/**
 * The jobs outside the model that keep their greedy place, and that the model works around. Below a job that greedy
 * turned away none does, since it might hold the room that this job needs.
 */
function keepers(tiers: readonly Entry[][], covered: ReadonlySet<number>, greedy: Plan): Entry[] {
  const short = tiers.findIndex((tier) => tier.some(([index]) => covered.has(index) && !greedy[index]));
  return tiers
    .slice(0, short < 0 ? undefined : short + 1)
    .flat()
    .filter(([index]) => !covered.has(index) && greedy[index]);
}

function seatsOf(
  plan: Plan,
  cohorts: readonly Cohort[],
  hosts: readonly Surveyed[],
  fleet: Fleet,
): SeatRecord[] {
  const numbers = new Map(hosts.map(({ host }, number) => [host.name, number]));
  return cohorts.flatMap(({ entries, job, form }, kind) =>
    entries
      .flatMap(([index]) => plan[index] ?? [])
      .flatMap((proposal): SeatRecord[] => {
        const number = numbers.get(proposal.host) as number;
        const { host, blueprint } = hosts[number] as Surveyed;
        const option = blueprint.optionOf(form, host, picksIn(proposal, job.needs, fleet));
        return option ? [[kind, number, option.index]] : [];
      }),
  );
}

/** The seats of a kind go to the jobs that came first. */
function planOf(
  seats: readonly SeatRecord[],
  cohorts: readonly Cohort[],
  hosts: readonly Surveyed[],
  kept: Plan,
): Plan {
  const plan = [...kept];
  for (const [kind, own] of groupBy(seats, ([kind]) => kind)) {
    const { entries, job, form } = cohorts[kind] as Cohort;
    const propose = ([, number, option]: SeatRecord, instance: number): Proposal => {
      const { host, blueprint } = hosts[number] as Surveyed;
      return blueprint.proposalOf(instance, host, blueprint.options[form]?.[option] as Option, job.needs);
    };
    entries.slice(0, own.length / job.count).forEach(([index], place) => {
      plan[index] = own.slice(place * job.count, (place + 1) * job.count).map(propose);
    });
  }
  return plan;
}
