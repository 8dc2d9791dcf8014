// The steps of an export that recreate its workloads.
import { type Definition, LIMITS } from '@berth/api';
import {
  byInstanceNumber,
  byQueueOrder,
  type Fleet,
  type InstanceEntity,
  labelOfWorkload,
  movingWith,
  type Place,
  rankOf,
  timeText,
  type WaitEntity,
  type Workload,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';

/** A derived name keeps this much of the original, so that it stays within the length limit for names. */
const MAX_NAME_PREFIX_LENGTH = 230;

/** The only class of a temporary host. No quota names it, and no other work asks for it. */
const LOST_HOST_CLASS = 'CUSTOM_LOST_HOST';

/** Relates the cell's clock to the scenario's. */
export interface ScenarioClock {
  /** The cell's time. */
  readonly now: number;
  /** The scenario's time after its last step, which stands for `now`. */
  readonly time: number;
  /** The seconds by which the scenario's clock advances after the present step. */
  readonly lead: number;
}

export function adoptSteps({ entity, instances }: Workload, fleet: Fleet, clock: ScenarioClock): object[] {
  if (instances.size === 0) return [];
  const placements = [...instances.values()]
    .sort(byInstanceNumber)
    .map(({ instance, host, allocations }) => ({ instance, host, allocations }));
  return [adoptStep(exportedFields(entity, fleet, clock), placements)];
}

function adoptStep(fields: Definition, placements: readonly object[]): object {
  return { type: 'workload.adopt', preemptible: true, ...fields, placements, expect: { status: 'applied' } };
}

/** One request moves a whole hard affinity group. A move that no request can ask for is started again by its drain. */
export function moveSteps(moving: readonly InstanceEntity[], fleet: Fleet): object[] {
  const steps: object[] = [];
  const covered = new Set<InstanceEntity>();
  for (const each of moving) {
    const { workload, instance, move } = each;
    if (!move || covered.has(each) || !canBeRequested(each, move, fleet)) continue;
    for (const member of movingWith(each, fleet).together) covered.add(member);
    steps.push({ type: 'move', ...labelOfWorkload(workload, fleet), instance, to: move.host });
  }
  return steps;
}

/** A requested move goes to another host, and keeps its pools. */
function canBeRequested(from: Place, to: Place, fleet: Fleet): boolean {
  const keepsPools = Object.keys(from.allocations).every(
    (name) => !fleet.pools.has(name) || Object.hasOwn(to.allocations, name),
  );
  return to.host !== from.host && keepsPools;
}

/** No message names a booking's room, so it prefers the hosts that it has, and may be booked on others. */
export function* bookingSteps(fleet: Fleet, clock: ScenarioClock): Generator<object[]> {
  const bookings = [...fleet.waits()].filter(({ startAt }) => startAt !== undefined);
  for (const { workload, instances, reservation } of bookings.sort((a, b) => a.since - b.since)) {
    const fields = exportedFields(fleet.entity(workload) as WorkloadEntity, fleet, clock);
    const hosts = [...new Set(reservation?.places.map(({ host }) => host))].slice(0, LIMITS.preferences);
    const expect = reservation && { status: 'booked' };
    yield [{ type: 'boot', ...fields, near: fields.near ?? hosts, count: instances.length, expect }];
  }
}

export function* queueSteps(fleet: Fleet, clock: ScenarioClock): Generator<object[]> {
  const queue = [];
  for (const wait of fleet.waits()) {
    const workload = fleet.workload(wait.workload);
    if (workload && wait.startAt === undefined)
      queue.push({ wait, workload, rank: rankOf(wait, workload.entity, fleet) });
    yield [];
  }
  for (const { wait, workload } of queue.sort((a, b) => byQueueOrder(a.rank, b.rank))) {
    const together = workload.entity.definition.gang ? [...workload.waits.values()] : [wait];
    if (together[0] === wait) yield waitSteps(together, workload, fleet, clock);
  }
}

/**
 * No message adds a waiting instance to an existing workload, so such instances are booted under a derived name. Those
 * that have more than a boot can state are adopted on a temporary host, which they then lose: pool shares, a duration
 * that is running, or a past that matters to their tenant's limit and quota.
 */
function waitSteps(waits: readonly WaitEntity[], workload: Workload, fleet: Fleet, clock: ScenarioClock): object[] {
  const [wait] = waits as [WaitEntity];
  const { entity } = workload;
  const { workload: name, ...definition } = exportedFields(entity, fleet, clock);
  const isAlone = workload.instances.size + workload.waits.size === waits.length;
  const fields = {
    workload: isAlone ? name : derivedName(name, String(wait.instances[0])),
    ...definition,
    hosts: hostsFor(wait, definition, fleet),
  };
  const hasShares = waits.some(({ shares }) => shares);
  const hasRunAmongTenants = !wait.whole && fleet.tenants.set.size > 0;
  const count = waits.flatMap(({ instances }) => instances).length;
  if (!hasRunAmongTenants && entity.endsAt === undefined && !hasShares)
    return [{ type: 'boot', ...fields, count, wait: wait.until === undefined || secondsUntil(wait.until, clock) }];
  const provider = derivedName(name, 'lost-host');
  const placements = waits.flatMap(({ instances, shares }) => {
    const allocations = shares?.allocations ?? { [provider]: { [LOST_HOST_CLASS]: 1 } };
    return instances.map((instance) => ({ instance, host: provider, allocations }));
  });
  const inventory = { [LOST_HOST_CLASS]: count };
  const preemption = [
    { type: 'boot', workload: provider, resources: inventory, priority: Number.MAX_SAFE_INTEGER },
    { type: 'release', workload: provider },
  ];
  const wasPreempted = wait.reason.code === 'preempted' && !hasShares && fleet.policy.preemption;
  return [
    { type: 'provider.inventory', provider, inventory },
    adoptStep(fields, placements),
    ...(wasPreempted ? preemption : []),
    { type: 'provider.set', provider, status: 'fenced' },
    { type: 'provider.delete', provider },
  ];
}

/**
 * Excludes the hosts on which the instance failed to start. An instance that evicted the user of a bare-metal node is
 * pinned to that node, so that it evicts nobody else.
 */
function hostsFor({ failedOn, reservation }: WaitEntity, { hosts }: Definition, fleet: Fleet): Definition['hosts'] {
  const reservedHosts = reservation?.places.map(({ host }) => host) ?? [];
  if (reservedHosts.some((host) => fleet.provider(host)?.condition.cleaning)) return { only: reservedHosts };
  return failedOn ? { ...hosts, except: [...(hosts?.except ?? []), ...failedOn] } : hosts;
}

/** Removes the count, the spec, and any provider in `near` that has since been deleted and would now be rejected. */
function exportedFields(entity: WorkloadEntity, fleet: Fleet, clock: ScenarioClock): Definition & { workload: string } {
  const { count: _, spec: __, near, ...definition } = entity.definition;
  return {
    workload: workloadNameOf(entity.workload),
    ...definition,
    ...remainingTimeOf(entity, clock),
    near: near?.filter((name) => fleet.provider(name)?.tree),
  };
}

/** Starts and ends are rounded alike, so work that ends in time for a booking still does. */
function remainingTimeOf({ definition, endsAt }: WorkloadEntity, clock: ScenarioClock): Definition {
  if (endsAt === undefined) return {};
  const end = secondsUntil(endsAt, clock);
  if (definition.startAt === undefined) return { durationSeconds: end + clock.lead };
  const startAt = Date.parse(definition.startAt);
  const start = startAt > clock.now ? secondsUntil(startAt, clock) : -clock.lead;
  return { startAt: timeText(clock.time + 1000 * start), durationSeconds: Math.max(1, end - start) };
}

function secondsUntil(time: number, { now }: ScenarioClock): number {
  return Math.max(1, Math.ceil((time - now) / 1000));
}

export function derivedName(name: string, suffix: string): string {
  return `${[...name].slice(0, MAX_NAME_PREFIX_LENGTH).join('')}#${suffix}`;
}
