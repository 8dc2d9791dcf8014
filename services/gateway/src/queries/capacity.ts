import { type CapacityDocument, countOf, type Definition, initialInstanceNumbers, type Reason } from '@berth/api';
import type { Clock, Steps } from '@berth/base';
import { type Engine, suppliersOf } from '@berth/engine';
import {
  allocationEntries,
  amountsFor,
  checkAdmission,
  checkNewWorkload,
  countByFrequency,
  type Fleet,
  firstViolation,
  freeCapacity,
  type Host,
  hasSpareRoom,
  makesWayForBooking,
  type Needs,
  needsOfBoot,
  type Proposal,
  type Provider,
  stayChangesOf,
  TentativeChanges,
} from '@berth/state';

/** Limits on the work of one count: instances placed one at a time, and instances added in bulk to one host. */
const MAX_PLACED = 10_000;
const MAX_PER_HOST = 10_000;
/** For a booking, at most this many instances are removed. Restoring them is one step. */
const MAX_LEAVING = 20_000;
/** A tenant's sums must stay exact while boots are charged to them. */
const MAX_CHARGED = 2 ** 50;

type Limit = Omit<CapacityDocument, 'fits' | 'hosts'>;

const CUT_SHORT: Limit = {
  atLeast: true,
  runsOutFirst: [],
  reason: { code: 'search-limit', message: 'the count stopped at its bound, so there may be more room' },
};

/**
 * Counts how many more boots of the definition fit, by placing them tentatively until one fails. Each instance is
 * treated as running, so that it does not count against the host's I/O limit. It yields between short steps, and
 * ends with a lower bound when it is resumed with `true`.
 */
export function* capacityFor(
  definition: Definition,
  fleet: Fleet,
  engine: Engine,
  clock: Clock,
): Generator<void, CapacityDocument, boolean> {
  const needs = needsOfBoot(definition, fleet);
  const refusal = checkNewWorkload(needs, fleet);
  if (refusal) return { fits: 0, hosts: 0, runsOutFirst: [], reason: refusal };
  const admitted = admittedBoots(needs, fleet);
  const tentative = new TentativeChanges(fleet);
  const keepsSpareRoom = hasSpareRoom(needs.definition, fleet.policy);
  const usedHosts = new Set<string>();
  let fits = 0;
  let limit = CUT_SHORT;

  function* fill(): Steps {
    const count = countOf(definition);
    const isCleared = needs.startAt === undefined || (yield* makeWayForBooking(needs, tentative));
    for (const host of fleet.hosts.values()) {
      if (fits === admitted.boots || keepsSpareRoom) break;
      const findOnHost = (): Proposal | undefined => engine.find({ ...needs, targetHosts: [host.name] }, 1)?.[0];
      const proposal = canFillInBulk(host, needs) && (yield* engine.inSteps(clock, findOnHost));
      const added = proposal ? fillHost(proposal, needs, admitted.boots - fits, tentative) : 0;
      if (added > 0) usedHosts.add(host.name);
      fits += added;
      yield;
    }
    for (let placed = 0; placed < MAX_PLACED; placed += count) {
      if (admitted.reason && fits === admitted.boots) {
        limit = { runsOutFirst: [], reason: admitted.reason };
        return;
      }
      const task = { needs, instances: initialInstanceNumbers(definition) };
      const tasks = (yield* engine.inSteps(clock, () => engine.place(task, false)))?.tasks ?? [];
      const proposals = tasks[0]?.placements;
      if (engine.spareRoomReason) {
        limit = { runsOutFirst: [], reason: engine.spareRoomReason };
        return;
      }
      if (!proposals) {
        if (!isCleared) return;
        const reason = yield* engine.inSteps(clock, () =>
          needs.startAt === undefined ? engine.explain(needs, count) : engine.explainBooking(needs, count),
        );
        const isExact = reason.code !== 'search-limit';
        limit = { atLeast: !isExact || undefined, runsOutFirst: [], reason };
        if (isExact) limit = { ...limit, runsOutFirst: yield* bottlenecksOf(needs, fleet, engine, clock) };
        return;
      }
      for (const proposal of proposals) {
        tentative.add({ ...proposal, state: 'running' }, needs.memberships);
        usedHosts.add(proposal.host);
      }
      tentative.changeStays(stayChangesOf(tasks, fleet));
      fits++;
      yield;
    }
  }

  try {
    const steps = fill();
    while (!steps.next().done) if (yield) break;
    return { fits, hosts: usedHosts.size, ...limit };
  } finally {
    tentative.undo();
  }
}

/** How many boots the tenant may add, and why it may not add another. */
function admittedBoots(needs: Needs, fleet: Fleet): { boots: number; reason?: Reason } {
  const count = countOf(needs.definition);
  const refusalOf = (nth: number): Reason | undefined =>
    TentativeChanges.whatIf(fleet, (earlier) => {
      earlier.charge(needs.definition, 'placed', amountsFor(needs.totals, count * (nth - 1)));
      return checkAdmission(needs, count, fleet);
    });
  const max = Math.ceil(MAX_CHARGED / count / Math.max(...needs.totals.values()));
  const boots = largestThat((nth) => !refusalOf(nth), 0, max);
  return boots === max ? { boots: Number.POSITIVE_INFINITY } : { boots, reason: refusalOf(boots + 1) };
}

/** Removes the instances that will have left when the booking starts. Returns false if they are too many. */
function* makeWayForBooking(needs: Needs, tentative: TentativeChanges): Steps<boolean> {
  const { fleet } = tentative;
  let removed = 0;
  for (const { root } of fleet.hosts.values()) {
    for (const instance of [...root.instances]) {
      if (!makesWayForBooking(instance, needs, fleet)) continue;
      if (++removed > MAX_LEAVING) return false;
      tentative.remove([instance]);
    }
    yield;
  }
  return true;
}

/** Whether every boot would use the same providers of this host, regardless of what is placed on other hosts. */
function canFillInBulk(host: Host, { definition, demands, memberships }: Needs): boolean {
  if (countOf(definition) > 1 || memberships.some(({ soft }) => !soft)) return false;
  return demands.every((demand) => {
    const suppliers = suppliersOf(host, demand);
    return suppliers.length === demand.count && suppliers.every(({ root }) => root === host.root);
  });
}

/**
 * Adds as many copies of the proposal as its host accepts, and returns that number. Free capacity gives an upper
 * bound, and a binary search finds any lower limit that a constraint sets.
 */
function fillHost(proposal: Proposal, needs: Needs, max: number, tentative: TentativeChanges): number {
  const { fleet } = tentative;
  const occupant = { ...proposal, state: 'running' } as const;
  const fitsCopies = (times: number): boolean =>
    TentativeChanges.whatIfUntracked(fleet, (earlier) => {
      earlier.addMany(occupant, times - 1);
      return firstViolation(proposal, needs, fleet) === undefined;
    });
  const copies = largestThat(fitsCopies, 1, Math.min(max, maxCopiesByCapacity(proposal, needs, fleet)));
  tentative.addMany(occupant, copies);
  return copies;
}

/** A binary search that tries `to` first. `from` is taken to pass. */
function largestThat(passes: (number: number) => boolean, from: number, to: number): number {
  let [min, max] = [from, to];
  for (let guess = max; min < max; guess = Math.ceil((min + max) / 2)) {
    if (passes(guess)) min = guess;
    else max = guess - 1;
  }
  return min;
}

function maxCopiesByCapacity({ allocations }: Proposal, needs: Needs, fleet: Fleet): number {
  const copies = allocationEntries(allocations).map(([name, resourceClass, amount]) =>
    Math.floor(freeCapacity(fleet.provider(name) as Provider, resourceClass, needs) / amount),
  );
  return Math.min(MAX_PER_HOST, ...copies);
}

function* bottlenecksOf(needs: Needs, fleet: Fleet, engine: Engine, clock: Clock): Steps<Limit['runsOutFirst']> {
  const bottlenecks: string[] = [];
  for (const host of fleet.hosts.values()) {
    const bottleneck = yield* engine.inSteps(clock, () => engine.bottleneckOn(host, needs));
    if (bottleneck !== undefined) bottlenecks.push(bottleneck);
    yield;
  }
  return countByFrequency(bottlenecks).map(([what, hosts]) => ({ what, hosts }));
}
