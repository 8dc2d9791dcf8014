import { countOf, describeEvacuationPause, formatCount, formatList, isPreemptibleWork } from '@berth/api';
import type { Principal } from '@berth/base/principal';
import {
  allocationEntries,
  type Consumer,
  evacuationPauseOf,
  type Fleet,
  hardAffinitiesAmong,
  hasPlannedMove,
  type InstanceEntity,
  isOnSilentHost,
  keptSharesOf,
  MoveBudgets,
  providersToVacate,
  rankOf,
  timeText,
  type Workload,
  type WorkloadEntity,
} from '@berth/state';

/** What binds the instance, or is about to happen to it, that the costs of the hosts don't show. */
export function notesOn(consumer: Consumer, fleet: Fleet, principal: Principal): string[] {
  const shares = keptSharesOf(consumer.type === 'wait' ? consumer.shares : consumer, fleet);
  const data = allocationEntries(shares?.allocations ?? {}).map(
    ([pool, name, amount]) => `${amount} ${name} in pool ${pool}`,
  );
  const excluded = [...(consumer.failedOn ?? []), ...((consumer.type === 'instance' && consumer.failedMoves) || [])];
  const failures = (consumer.failedAttempts ?? []).filter(({ host }) => excluded.includes(host));
  return [
    ...(consumer.type === 'instance' ? notesOnPlace(consumer, fleet, principal) : []),
    ...notesOnSharing(consumer, fleet),
    ...(data.length > 0 ? [`it keeps ${formatList(data)}, and runs only on hosts that reach that data`] : []),
    ...hardAffinitiesAmong([consumer], fleet).map(
      ({ name, level }) => `it changes its ${level} only together with group ${name}`,
    ),
    ...failures.map(
      ({ host, retryAt }) => `it failed on ${host}, which is not tried before ${new Date(retryAt).toISOString()}`,
    ),
  ];
}

/** What its gang, its time and its tenant's quota mean for it. */
function notesOnSharing(consumer: Consumer, fleet: Fleet): string[] {
  const { entity } = fleet.workload(consumer.workload) as Workload;
  const { definition, endsAt } = entity;
  const { reservation } = consumer;
  const held =
    consumer.type === 'wait' && reservation && formatList([...new Set(reservation.places.map(({ host }) => host))]);
  const expected =
    reservation?.expectedStart === undefined ? '' : `, and will be free by ${timeText(reservation.expectedStart)}`;
  return [
    definition.gang && countOf(definition) > 1 && `its gang of ${countOf(definition)} runs all or none`,
    held &&
      (definition.startAt
        ? `it is booked on ${held} from ${definition.startAt}`
        : `room is held for it on ${held}${expected}`),
    endsAt !== undefined && `it is released at ${timeText(endsAt)} (durationSeconds)`,
    definition.startAt === undefined && noteOnQuota(consumer, entity, fleet),
  ].filter((note) => typeof note === 'string');
}

function noteOnQuota(consumer: Consumer, entity: WorkloadEntity, fleet: Fleet): string | undefined {
  const { tenants } = fleet;
  if (
    ![...tenants.set].some(({ quota }) => quota.size > 0) &&
    !tenants.competitorFor(entity.definition.tenant).settings
  )
    return undefined;
  const { guarantor } = rankOf(consumer, entity, fleet);
  const isOwn = guarantor === entity.definition.tenant;
  const quota = isOwn ? "its tenant's quota" : "the quota of its tenant's parent, but not one of its own";
  if (consumer.type === 'wait') {
    const orders = fleet.sharingRules.queueOrders.map(({ name }) => `${name}, `).join('');
    if (guarantor === undefined)
      return `it is not within a quota, so it goes by priority, ${orders}its tenant's share and arrival`;
    return `it is within ${quota}, so it goes before all that borrow`;
  }
  if (!isPreemptibleWork(entity.definition)) return undefined;
  if (guarantor === undefined)
    return 'it is not within a quota, so a tenant that is may evict it whatever its priority';
  return `it is within ${quota}, so only a booking or ${isOwn ? 'its own tenant' : 'the tenants under that parent'} can evict it`;
}

function notesOnPlace(instance: InstanceEntity, fleet: Fleet, principal: Principal): string[] {
  const { move, reservation, leftBehind, host } = instance;
  const { startsAfter } = move ?? instance;
  const causes = providersToVacate(instance, fleet).map(({ name, condition }) => {
    if (condition.status === 'draining') return `it must leave ${name}, which is draining`;
    return leftBehind ? `it must leave ${name}, to join its group` : `${name} is over capacity, and may shed it`;
  });
  const hold = causes.length > 0 && !move ? new MoveBudgets(fleet).holdOn([instance]) : undefined;
  const reserved = reservation?.places[0]?.host;
  const when = hasPlannedMove(instance) ? 'fewer others are moving (maxMovesPerHost)' : 'enough of it is free';
  return [
    ...(isOnSilentHost(instance, fleet) ? notesOnSilentHost(instance, fleet) : []),
    ...causes,
    hold && `its move waits: ${hold.reason.message}`,
    reserved !== undefined && `room is held for it on ${reserved}; it moves when ${when}`,
    move?.host === host && `it is changing devices or pools within ${host}, to claim ${move.claim}`,
    startsAfter && `it ${instance.pendingGrowth ? 'grows' : 'starts'} ${describeStops(startsAfter, fleet, principal)}`,
  ].filter((note) => typeof note === 'string');
}

function notesOnSilentHost({ host, move }: InstanceEntity, fleet: Fleet): string[] {
  const ends = [...(move ? ['its move completes'] : []), 'the host is fenced or evacuated'];
  return [
    `${host} is silent, and may still run it; it stays there unless ${formatList(ends, 'or')}`,
    noteOnEvacuation(host, fleet),
  ];
}

function noteOnEvacuation(host: string, fleet: Fleet): string {
  const seconds = fleet.policy.evacuateAfterSeconds;
  if (typeof seconds !== 'number') return 'evacuation is off, because evacuateAfterSeconds is not set';
  const pause = evacuationPauseOf(fleet);
  if (pause) return `evacuation is paused: ${describeEvacuationPause(pause)}`;
  return `evacuation is pending, until ${host} has been down for ${seconds} s (evacuateAfterSeconds)`;
}

/** For example "once h1 has stopped the evicted c3, or at TIME (stopGraceSeconds)". A tenant learns only how many. */
function describeStops(claims: readonly string[], fleet: Fleet, { tenant }: Principal): string {
  const stops: string[] = [];
  let deadline = 0;
  for (const { name, root } of fleet.hosts.values()) {
    const awaited = root.condition.stopping?.filter(({ claim }) => claims.includes(claim)) ?? [];
    if (awaited.length === 0) continue;
    stops.push(`${name} has stopped the evicted ${formatList(awaited.map(({ claim }) => claim))}`);
    deadline = Math.max(deadline, ...awaited.map(({ until }) => until));
  }
  const awaited =
    tenant === undefined
      ? formatList(stops)
      : `${formatCount(claims.length, 'victim')} ${claims.length === 1 ? 'has' : 'have'} stopped`;
  return `once ${awaited}, or at ${new Date(deadline).toISOString()} (stopGraceSeconds)`;
}
