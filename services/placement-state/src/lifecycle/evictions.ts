import type { Cause, Reason } from '@berth/api';
import { groupBy } from '@berth/base';
import {
  amountsOfWorkload,
  byInstanceNumber,
  byPrecedence,
  type ClaimedPlace,
  checkAddition,
  definitionOfInstance,
  evictedWith,
  evictionUnitsOf,
  type Fleet,
  type InstanceEntity,
  instancesOn,
  isExternal,
  isOnSilentHost,
  mayReclaimFrom,
  membershipsOf,
  type Needs,
  type Place,
  type PlannedEviction,
  type PoolShares,
  type Provider,
  providersOf,
  sharesIn,
  subtractAllocations,
  usesProvider,
  type WaitEntity,
  workloadNameOf,
} from '@berth/state';
import { endedFields } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { replaceInstance, replaceWaitInstances } from './instances.ts';
import { completeMove, undoFailedResizes, undoMove } from './moves.ts';
import { endPendingStops, recordPendingStop } from './pending-stops.ts';
import { failureHistoryOf } from './retries.ts';

type SharesOf = (victim: InstanceEntity) => PoolShares | undefined;

/** Takes from the victims the room that the `evictors` need. */
export function preempt(
  evictions: readonly PlannedEviction[],
  evictors: readonly Needs[],
  transaction: Transaction,
): void {
  const groups = new Set(evictors.flatMap(({ memberships }) => memberships.map(({ group }) => group)));
  const evictor = evictors.reduce((a, b) => (byPrecedence(b.rank, a.rank) < 0 ? b : a));
  const { tenant } = evictor.definition;
  const cause: Cause = { type: 'preemption', workload: workloadNameOf(evictor.workload ?? ''), tenant };
  const reasonFor = (what: string, victim: InstanceEntity): Reason => ({
    code: 'preempted',
    message: `its ${what} was needed for ${describeEvictor(evictor, victim, transaction.fleet)}`,
  });
  const kept = new Map(evictions.flatMap(({ victim, keepsSource, shares }) => (keepsSource ? [] : [[victim, shares]])));
  const staying = evictions.flatMap(({ victim, keepsSource }) => (keepsSource ? victim : []));
  for (const [victim, shares] of kept) recordPendingStop(victim, shares, groups, transaction);
  for (const victim of staying) recordPendingStop(destinationOf(victim), undefined, groups, transaction);
  evict(
    [...kept.keys()],
    (victim) => ({ reason: reasonFor('room', victim), cause }),
    transaction,
    (victim) => kept.get(victim),
  );
  for (const { workload, instance } of staying) {
    // Undoing one move can undo others with it.
    const current = transaction.fleet.workload(workload)?.instances.get(instance) as InstanceEntity;
    undoMove(current, reasonFor('destination', current), transaction, cause);
  }
}

/** The victim's tenant reads this, and must learn nothing of another's work. */
function describeEvictor({ rank, definition }: Needs, victim: InstanceEntity, fleet: Fleet): string {
  if (rank.usesSpareRoom) return 'work that is not preemptible, for which it was kept as spare room';
  if (rank.isBooking) return 'a booking';
  const own = definitionOfInstance(victim, fleet);
  if (mayReclaimFrom(rank, own, fleet)) return 'a tenant within its quota';
  const isOwn = own.tenant === undefined || own.tenant === definition.tenant;
  return isOwn ? `a workload of priority ${rank.priority}` : 'a workload of a higher priority';
}

/** What a moving instance holds apart from its source. */
function destinationOf({ type, workload, instance, allocations, move }: InstanceEntity): InstanceEntity {
  const place = move as ClaimedPlace;
  const added = subtractAllocations(place.allocations, allocations);
  return { type, workload, instance, state: 'starting', ...place, allocations: added };
}

export function shed(victim: InstanceEntity, transaction: Transaction): void {
  const reason: Reason = { code: 'over-capacity', message: `${victim.host} is over capacity` };
  const victims = evictedWith(victim, transaction.fleet);
  recordStops(victims, transaction);
  evict(victims, () => ({ reason, cause: { type: 'shedding', provider: victim.host } }), transaction);
}

/** A gang's instances can't restart alone. So when one has stopped for its move, all of them wait for new places. */
export function restartGang(stopped: InstanceEntity, transaction: Transaction): void {
  const { instance, host, claim } = stopped;
  const message = `instance ${instance} was stopped on ${host} for a move, so the whole gang starts again`;
  const victims = evictedWith(stopped, transaction.fleet);
  recordStops(victims, transaction);
  endPendingStops(host, (stop) => stop.claim === claim, transaction);
  evict(victims, () => ({ reason: { code: 'stopped-for-move', message } }), transaction);
}

/**
 * Empties a provider whose drain has passed its deadline. An instance that is moving away is left to its destination.
 * One on a silent host stays, with its gang, because nothing could stop it there.
 */
export function evictAtDeadline(provider: Provider, transaction: Transaction): void {
  const { fleet } = transaction;
  const { name } = provider;
  const reason: Reason = { code: 'timeout', message: `the drain of ${name} reached its deadline` };
  const cause: Cause = { type: 'drain', provider: name };
  for (const { workload, instance: number } of [...provider.instances]) {
    // Undoing one move can rewrite the other instances of its workload.
    const instance = fleet.workload(workload)?.instances.get(number);
    if (!instance?.move) continue;
    if (usesProvider(instance.move, name)) undoMove(instance, reason, transaction, cause);
    else if (usesProvider(instance, name) && !instance.move.startsAfter && !isOnSilentHost(instance, fleet))
      completeMove(withSourceAwaited(instance, instance.move, transaction), 'starting', transaction, { cause });
  }
  const victims = evictionUnitsOf(
    instancesOn(provider).filter((each) => !isExternal(each, fleet)),
    fleet,
  )
    .filter((unit) => !unit.some((member) => isOnSilentHost(member, fleet)))
    .flat();
  for (const victim of victims) {
    // Even without a pool share, it starts nowhere else until it has stopped here.
    const kept = survivingShares(victim, fleet) ?? { allocations: {} };
    const groups = membershipsOf(definitionOfInstance(victim, fleet)).map(({ group }) => group);
    recordPendingStop(victim, kept, new Set(groups), transaction);
  }
  evict(victims, () => ({ reason, cause }), transaction);
}

/** With a pool share, its destination must wait until it has stopped at its source. */
function withSourceAwaited(instance: InstanceEntity, move: ClaimedPlace, transaction: Transaction): InstanceEntity {
  const { fleet } = transaction;
  const source = { ...instance, move: undefined };
  if (move.host === instance.host || !survivingShares(source, fleet) || !fleet.policy.stopGraceSeconds) return instance;
  recordStops([source], transaction);
  const held = { ...instance, move: { ...move, startsAfter: [instance.claim] } };
  transaction.put(held);
  return held;
}

/** For instances that keep their pool shares, and that their agents have yet to stop. */
export function recordStops(victims: readonly InstanceEntity[], transaction: Transaction): void {
  for (const victim of victims)
    recordPendingStop(victim, survivingShares(victim, transaction.fleet), new Set(), transaction);
}

/** Makes the victims wait, and notifies each workload's owner once. A gang must be among them whole. */
function evict(
  victims: readonly InstanceEntity[],
  why: (victim: InstanceEntity) => { reason: Reason; cause?: Cause },
  transaction: Transaction,
  sharesOf?: SharesOf,
): void {
  for (const [workload, own] of groupBy(victims.toSorted(byInstanceNumber), (victim) => victim.workload)) {
    const { reason, cause } = why(own[0] as InstanceEntity);
    transaction.notifyOwner(workload, { status: 'evicted', ...endedFields(own), reason, cause });
    requeueInstances(own, reason, transaction, sharesOf);
  }
  undoFailedResizes(victims, transaction);
}

/**
 * Turns each of one workload's instances into a wait. A gang gets a single wait, with the failures of the first of
 * them, unless its members have pool shares or sizes of their own.
 */
export function requeueInstances(
  victims: readonly InstanceEntity[],
  reason: Reason,
  transaction: Transaction,
  sharesOf: SharesOf = (each) => survivingShares(each, transaction.fleet),
): void {
  const waits = victims.map(
    (victim): WaitEntity => ({
      type: 'wait',
      workload: victim.workload,
      instances: [victim.instance],
      since: transaction.time,
      reason,
      shares: sharesOf(victim),
      size: victim.size,
      ...failureHistoryOf(victim),
    }),
  );
  const [first] = waits as [WaitEntity];
  const isOne =
    definitionOfInstance(first, transaction.fleet).gang && waits.every(({ shares, size }) => !shares && !size);
  const instances = victims.map(({ instance }) => instance).sort((a, b) => a - b);
  for (const wait of isOne ? [{ ...first, instances }] : waits) transaction.put(wait);
  for (const victim of victims) replaceInstance(victim, undefined, transaction);
  resetDuration(first.workload, transaction);
}

/** A workload that has to start over gets its whole duration again, unless a limit has no room for that. */
function resetDuration(key: string, transaction: Transaction): void {
  const { fleet } = transaction;
  const workload = fleet.endTimes.has(key) ? fleet.workload(key) : undefined;
  if (!workload || workload.instances.size > 0 || workload.entity.definition.startAt !== undefined) return;
  const { definition, endsAt } = workload.entity;
  const extension = { definition, added: amountsOfWorkload(workload), startAt: endsAt };
  if (!checkAddition(extension, fleet, false)) transaction.put({ ...workload.entity, endsAt: undefined });
}

function survivingShares(place: PoolShares | undefined, fleet: Fleet): PoolShares | undefined {
  return sharesIn(place, (name) => fleet.pools.has(name) && fleet.provider(name)?.condition.status !== 'fenced');
}

/**
 * Evicts the instances of providers that are off. A moving instance keeps an end that uses none of them. `what`
 * completes the reason, after the provider's name.
 */
export function evacuate(providers: readonly Provider[], what: string, transaction: Transaction): void {
  const { fleet } = transaction;
  const names = new Set(providers.map(({ name }) => name));
  const isLost = (place: Place): boolean => [...providersOf(place)].some((name) => names.has(name));
  for (const { name, instances } of providers) {
    const reason: Reason = { code: 'host-down', message: `${name} ${what}` };
    const cause: Cause = { type: 'fencing', provider: name };
    const lost: InstanceEntity[] = [];
    for (const { workload, instance: number } of [...instances]) {
      // Undoing one move can rewrite the other instances of its workload.
      const instance = fleet.workload(workload)?.instances.get(number);
      if (!instance || isExternal(instance, fleet)) continue;
      if (!isLost(instance)) undoMove(instance, reason, transaction, cause);
      else if (instance.move && !isLost(instance.move) && !definitionOfInstance(instance, fleet).gang)
        completeMove(instance, 'starting', transaction, { cause });
      else lost.push(instance);
    }
    const current = lost.flatMap(({ workload, instance }) => fleet.workload(workload)?.instances.get(instance) ?? []);
    const victims = evictionUnitsOf(current, fleet).flat();
    // If only a device or a pool is off, or another host of its gang, the host may still run the instance.
    recordStops(
      victims.filter(({ move, host }) => move || !names.has(host)),
      transaction,
    );
    evict(victims, () => ({ reason, cause }), transaction);
    for (const wait of [...fleet.waitsWithShareOf(name)])
      replaceWaitInstances({ ...wait, shares: survivingShares(wait.shares, fleet) }, wait.instances, transaction);
  }
  for (const name of names) endPendingStops(name, () => true, transaction);
}
