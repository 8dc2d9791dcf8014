// A task is the unit of planning: instances of one workload that need a place. A boot, a wait and a move all become
// tasks, so that one search plans them and one check verifies the result.
import { canonicalJson, type Definition } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Proposal } from '../formats/claims.ts';
import type { InstanceEntity, PoolShares, WorkloadEntity } from '../formats/entities.ts';
import type { Needs, NeedsOptions } from '../model/needs.ts';
import { type Consumer, instanceNumbersIn } from '../model/occupants.ts';
import { sharesIn } from '../model/pool-shares.ts';
import { definitionOfInstance } from './eviction.ts';
import { providersToVacate } from './relocation.ts';
import { needsIn, rankOf } from './request-needs.ts';

export interface Task {
  readonly needs: Needs;
  /** The numbers of its instances, which are placed all or none. */
  readonly instances: readonly number[];
  /** The wait that it ends, or the instance that it moves. Undefined for new instances. */
  readonly consumer?: Consumer;
}

export interface PlacedTask extends Task {
  /** One for each instance. They leave out the pool shares that the instance keeps. */
  readonly placements: readonly Proposal[];
}

/** The task of placing a wait, or of a move that Berth starts by itself. It avoids the hosts where it has failed. */
export function taskOf(consumer: Consumer, fleet: Fleet): Task {
  const entity = fleet.workload(consumer.workload)?.entity as WorkloadEntity;
  const { workload, failedOn } = consumer;
  const rank = rankOf(consumer, entity, fleet);
  if (consumer.type === 'wait') {
    const { instances, startAt } = consumer;
    const wasPreempted = consumer.reason.code === 'preempted' && fleet.tenants.set.size > 0;
    const shares = keptSharesOf(consumer.shares, fleet);
    const options = { workload, rank, startAt, wasPreempted, excludedHosts: failedOn, shares };
    return {
      needs: needsIn(fleet, sizedDefinitionOf(consumer, fleet), instances.length, options),
      instances,
      consumer,
    };
  }
  const vacating = providersToVacate(consumer, fleet);
  const mayStay = vacating.length > 0 && vacating.every(({ name }) => name !== consumer.host);
  return moveTaskOf(consumer, fleet, {
    rank,
    excludedHosts: failedHostsOf(consumer),
    sourceHost: mayStay ? undefined : consumer.host,
  });
}

/** A rebalance has no place in the queue, so it respects all reservations at its instance's priority. */
export function rebalanceTaskOf(instance: InstanceEntity, fleet: Fleet): Task {
  return moveTaskOf(instance, fleet, { excludedHosts: failedHostsOf(instance) });
}

/** An instance that a resize has not reached restarts and moves at its old size, which its pool shares still have. */
function sizedDefinitionOf(consumer: Consumer, fleet: Fleet): Definition {
  const definition = definitionOfInstance(consumer, fleet);
  return consumer.size ? { ...definition, resources: consumer.size } : definition;
}

function failedHostsOf({ failedOn, failedMoves }: InstanceEntity): readonly string[] | undefined {
  return failedMoves ? [...(failedOn ?? []), ...failedMoves] : failedOn;
}

/** The task of moving an instance to another host, where it has this definition. */
export function moveTaskOf(
  instance: InstanceEntity,
  fleet: Fleet,
  options: NeedsOptions,
  definition = sizedDefinitionOf(instance, fleet),
): Task {
  const { workload, host } = instance;
  const shares = keptSharesOf(instance, fleet);
  const needs = needsIn(fleet, definition, 0, { workload, sourceHost: host, shares, ...options });
  return { needs, instances: instanceNumbersIn(instance), consumer: instance };
}

/** The shares that go along to the next host: all but those in a pool that is being drained. */
export function keptSharesOf(place: PoolShares | undefined, fleet: Fleet): PoolShares | undefined {
  return sharesIn(place, (name) => {
    const pool = fleet.pools.get(name);
    return pool !== undefined && pool.root.condition.status !== 'draining';
  });
}

/** Gives the task's instances these places, in order. */
export function withPlacements({ needs, instances, consumer }: Task, proposals: readonly Proposal[]): PlacedTask {
  const placements = proposals.map((proposal, index) => ({ ...proposal, instance: instances[index] ?? index }));
  return { needs, instances, consumer, placements };
}

export function moverOf({ consumer }: Task): InstanceEntity | undefined {
  return consumer?.type === 'instance' ? consumer : undefined;
}

/** Equal for two requests that no rule can tell apart, but for their ranks. Only the agent reads `spec`. */
export function equivalenceKeyOf(needs: Needs, count: number): string {
  const { definition, sourceHost, excludedHosts, targetHosts, shares, wasPreempted } = needs;
  const request = { ...definition, spec: undefined, count, wasPreempted: wasPreempted || undefined };
  return canonicalJson([request, sourceHost, excludedHosts, targetHosts, shares]);
}
