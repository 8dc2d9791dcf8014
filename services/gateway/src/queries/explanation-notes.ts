import { formatList } from '@berth/api';
import {
  allocationEntries,
  type Consumer,
  type Fleet,
  hardAffinitiesAmong,
  hasPlannedMove,
  type InstanceEntity,
  keptSharesOf,
  providersToVacate,
} from '@berth/state';

/** What binds the instance, or is about to happen to it, that the costs of the hosts don't show. */
export function notesOn(consumer: Consumer, fleet: Fleet): string[] {
  const shares = keptSharesOf(consumer.type === 'wait' ? consumer.shares : consumer, fleet);
  const data = allocationEntries(shares?.allocations ?? {}).map(
    ([pool, name, amount]) => `${amount} ${name} in pool ${pool}`,
  );
  const excluded = [...(consumer.failedOn ?? []), ...((consumer.type === 'instance' && consumer.failedMoves) || [])];
  const failures = (consumer.failedAttempts ?? []).filter(({ host }) => excluded.includes(host));
  return [
    ...(consumer.type === 'instance' ? notesOnPlace(consumer, fleet) : []),
    ...(data.length > 0 ? [`it keeps ${formatList(data)}, and runs only on hosts that reach that data`] : []),
    ...hardAffinitiesAmong([consumer], fleet).map(
      ({ name, level }) => `it changes its ${level} only together with group ${name}`,
    ),
    ...failures.map(
      ({ host, retryAt }) => `it failed on ${host}, which is not tried before ${new Date(retryAt).toISOString()}`,
    ),
  ];
}

function notesOnPlace(instance: InstanceEntity, fleet: Fleet): string[] {
  const { move, reservation, leftBehind, host } = instance;
  const { startsAfter } = move ?? instance;
  const causes = providersToVacate(instance, fleet).map(({ name, condition }) => {
    if (condition.status === 'draining') return `it must leave ${name}, which is draining`;
    return leftBehind ? `it must leave ${name}, to join its group` : `${name} is over capacity, and may shed it`;
  });
  const reserved = reservation?.places[0]?.host;
  const when = hasPlannedMove(instance) ? 'fewer others are moving (maxMovesPerHost)' : 'enough of it is free';
  return [
    ...causes,
    reserved !== undefined && `room is held for it on ${reserved}; it moves when ${when}`,
    move?.host === host && `it is changing devices or pools within ${host}, to claim ${move.claim}`,
    startsAfter &&
      `it ${instance.pendingGrowth ? 'grows' : 'starts'} once ${formatList(startsAfter)}, evicted from another host, has stopped, or after stopGraceSeconds`,
  ].filter((note) => typeof note === 'string');
}
