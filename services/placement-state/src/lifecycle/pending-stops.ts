// An agent stops a victim before it starts anything else on that host. A victim may also give up room for an instance
// on another host, in a pool or under a group rule, or restart there itself on the same pool share. Such an instance
// is kept from its agent until the victim's agent has confirmed the stop, or `stopGraceSeconds` have passed.

import type { Definition } from '@berth/api';
import {
  allocationEntries,
  allocationsFrom,
  type ClaimedPlace,
  type ConditionEntity,
  definitionOfInstance,
  domainOf,
  type Fleet,
  type GroupMembership,
  type InstanceEntity,
  instanceKey,
  isUnknownToAgent,
  membershipsOf,
  type Needs,
  type PendingStop,
  type Place,
  type PoolShares,
  type Proposal,
  qualifiedKey,
  subtractAllocations,
  workloadNameOf,
} from '@berth/state';
import { moveOf, placementOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';

/** Records what the victim blocks until it has stopped. `groups` are those of the instances that it makes room for. */
export function recordPendingStop(
  victim: InstanceEntity,
  kept: PoolShares | undefined,
  groups: ReadonlySet<string>,
  transaction: Transaction,
): void {
  const { fleet, time, claimsIssued } = transaction;
  const until = time + Math.ceil(fleet.policy.stopGraceSeconds * 1000);
  const shared = membershipsOf(definitionOfInstance(victim, fleet)).filter(({ group }) => groups.has(group));
  for (const place of [victim, victim.move]) {
    if (!place || isUnknownToAgent(place) || until === time) continue;
    const given = Object.entries(place.allocations).filter(([name]) => !kept || !Object.hasOwn(kept.allocations, name));
    const blocks = [
      ...keysOf({ host: place.host, allocations: Object.fromEntries(given) }, shared, fleet),
      ...(kept ? [ownKeyOf(victim.workload, definitionOfInstance(victim, fleet), victim.instance)] : []),
    ];
    if (blocks.length === 0) continue;
    const { stopping = [] } = fleet.provider(place.host)?.condition ?? {};
    const stop = { claim: place.claim, until, blocks, claimsIssued };
    transaction.patchCondition(place.host, { stopping: [...stopping, stop] });
  }
}

/** The claim ids of the victims on other hosts that must stop before the proposed instance starts. */
export function stopsBefore(
  proposal: Proposal,
  { workload, definition = {}, memberships }: Partial<Needs>,
  fleet: Fleet,
): string[] | undefined {
  if (fleet.pendingStops.isEmpty) return undefined;
  const own = workload === undefined ? [] : [ownKeyOf(workload, definition, proposal.instance)];
  const claims = fleet.pendingStops.blocking([...keysOf(proposal, memberships ?? [], fleet), ...own], proposal.host);
  return claims.length > 0 ? claims : undefined;
}

/** Keeps a resize in place from the agent, if it grows into a pool where a victim has yet to stop. */
export function withGrowthHeld(resized: InstanceEntity, before: InstanceEntity, fleet: Fleet): InstanceEntity {
  const told = subtractAllocations(before.allocations, before.pendingGrowth ?? {});
  const growth = allocationEntries(subtractAllocations(resized.allocations, told));
  const allocations = allocationsFrom(growth.filter(([name]) => fleet.pools.has(name)));
  const claims = stopsBefore({ ...resized, allocations }, {}, fleet);
  if (!isUnknownToAgent(before)) return { ...resized, startsAfter: claims, pendingGrowth: claims && allocations };
  return { ...resized, startsAfter: [...new Set([...(before.startsAfter ?? []), ...(claims ?? [])])] };
}

/** A workload's key may pass to another tenant's workload of that name, so this goes by the name and the tenant. */
function ownKeyOf(key: string, { tenant }: Definition, instance: number): string {
  return instanceKey(tenant === undefined ? key : qualifiedKey(workloadNameOf(key), tenant), instance);
}

/** The pools that a place uses, and its hard groups. Affinity concerns all domains, and other rules only its own. */
function keysOf({ host, allocations }: Place, memberships: readonly GroupMembership[], fleet: Fleet): string[] {
  const tree = fleet.hosts.get(host);
  const pools = Object.keys(allocations).filter((name) => fleet.pools.has(name));
  const groups = memberships
    .filter(({ soft }) => !soft)
    .map(({ group, policy, level }) => ['group', group, policy === 'affinity' ? null : tree && domainOf(tree, level)]);
  return [...pools.map(poolKeyOf), ...groups.map((key) => JSON.stringify(key))];
}

export function poolKeyOf(pool: string): string {
  return JSON.stringify(['pool', pool]);
}

export function nextStopTime({ stopping = [] }: ConditionEntity): number {
  return stopping.reduce((earliest, { until }) => Math.min(earliest, until), Number.POSITIVE_INFINITY);
}

/** Ends some of a host's pending stops, and lets the instances start that waited only for those. Returns how many. */
export function endPendingStops(
  host: string,
  isOver: (stop: PendingStop) => boolean,
  transaction: Transaction,
): number {
  const { fleet } = transaction;
  const { stopping = [] } = fleet.provider(host)?.condition ?? {};
  const over = stopping.filter(isOver).map(({ claim }) => claim);
  if (over.length === 0) return 0;
  const left = stopping.filter((stop) => !isOver(stop));
  transaction.patchCondition(host, { stopping: left.length > 0 ? left : undefined });
  for (const instance of new Set(over.flatMap((claim) => fleet.pendingStops.heldBy(claim))))
    stopWaitingFor(over, instance, transaction);
  return over.length;
}

function stopWaitingFor(claims: readonly string[], before: InstanceEntity, transaction: Transaction): void {
  const without = <Held extends ClaimedPlace>(place: Held): Held => {
    if (!place.startsAfter) return place;
    const left = place.startsAfter.filter((claim) => !claims.includes(claim));
    if (left.length > 0) return { ...place, startsAfter: left };
    // The time for a start or a move counts from when its agent is told.
    const claimedAt = place.pendingGrowth ? place.claimedAt : transaction.time;
    return { ...place, startsAfter: undefined, pendingGrowth: undefined, claimedAt };
  };
  const after = { ...without(before), move: before.move && without(before.move) };
  const definition = definitionOfInstance(before, transaction.fleet);
  const { spec } = definition;
  transaction.put(after);
  if (before.startsAfter && !after.startsAfter)
    transaction.notifyOwner(after.workload, { status: 'placed', placements: [placementOf(after)], spec });
  if (after.move && before.move?.startsAfter && !after.move.startsAfter)
    transaction.notifyOwner(after.workload, { status: 'moving', moves: [moveOf(after, after.move, definition)], spec });
}
