import {
  canonicalJson,
  type Definition,
  formatList,
  type Move,
  type Placement,
  type Reason,
  type ResultBody,
  refused,
} from '@berth/api';
import {
  byInstanceNumber,
  type ClaimedPlace,
  type InstanceEntity,
  instanceNumbersOf,
  type Place,
  statusOf,
  timeText,
  type WaitEntity,
  type Workload,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';

/** The workload's current placements, moves and waits, as a result. */
export function currentResult(workload: Workload): ResultBody {
  const { entity, instances, waits } = workload;
  const placed = [...instances.values()].sort(byInstanceNumber);
  const moves = placed.flatMap((instance) => (instance.move ? moveOf(instance, instance.move, entity.definition) : []));
  const [wait] = waits.values();
  return {
    status: statusOf(workload),
    ...(placed.length > 0 && { placements: placed.map(placementOf), spec: entity.definition.spec }),
    ...(moves.length > 0 && { moves }),
    ...timesOf(entity),
    ...(wait && {
      reason: statusOf(workload) === 'booked' ? undefined : wait.reason,
      instances: instanceNumbersOf(workload).filter((number) => !instances.has(number)),
    }),
  };
}

export function timesOf({
  definition,
  endsAt,
}: Pick<WorkloadEntity, 'definition' | 'endsAt'>): Partial<ResultBody> | undefined {
  return endsAt === undefined ? undefined : { startAt: definition.startAt, endsAt: timeText(endsAt) };
}

/** The fields of a result about instances that have lost their hosts or ended. */
export function endedFields(instances: readonly InstanceEntity[]): Pick<ResultBody, 'instances' | 'stopped'> {
  const sorted = instances.toSorted(byInstanceNumber);
  return {
    instances: sorted.map(({ instance }) => instance),
    stopped: sorted.length > 0 ? sorted.map(({ instance, claim, host }) => ({ instance, claim, host })) : undefined,
  };
}

export function releasedResult(workload: Workload, instances: readonly number[]): ResultBody {
  const named = new Set(instances);
  const placed = [...workload.instances.values()].filter(({ instance }) => named.has(instance));
  return { status: 'released', instances, stopped: endedFields(placed).stopped };
}

export function moveOf(
  { workload, instance, host }: InstanceEntity,
  to: Place & Partial<ClaimedPlace>,
  { tenant }: Definition,
): Move {
  const { claim, allocations, startsAfter } = to;
  return {
    workload: workloadNameOf(workload),
    tenant,
    instance,
    claim,
    from: host,
    to: to.host,
    allocations,
    startsAfter,
  };
}

export function placementOf({ instance, claim, host, allocations, startsAfter }: InstanceEntity): Placement {
  return { instance, claim, host, allocations, startsAfter };
}

/** Refuses a second, different definition under an existing workload's name. */
export function checkSameDefinition({ entity }: Workload, definition: Definition): ResultBody | undefined {
  const fields = Object.keys({ ...entity.definition, ...definition }) as Array<keyof Definition>;
  const differing = fields.filter(
    (field) =>
      canonicalJson(entity.definition[field]) !== canonicalJson(definition[field]) &&
      !(field === 'count' && (definition.count ?? 1) === entity.requestedCount),
  );
  if (differing.length === 0) return undefined;
  return refused(
    'conflict',
    `workload ${workloadNameOf(entity.workload)} exists, and differs in ${formatList(differing)}; release it first, or use another name`,
  );
}

/** Refuses a boot whose wait has ended. `cause` is why it found no room. */
export function timedOut({ since, until = since }: Pick<WaitEntity, 'since' | 'until'>, cause: Reason): ResultBody {
  const message = `it found no room within ${(until - since) / 1000} s: ${cause.message}`;
  return { status: 'refused', reason: { ...cause, code: 'timeout', message } };
}

export function unknownProvider(name: string): ResultBody {
  return refused('unknown-provider', `no provider named ${name} has reported its inventory`);
}

/** The refusal of a message whose `ifNew` or `ifExists` doesn't hold. */
export function checkExistence(
  { ifNew, ifExists }: { readonly ifNew?: boolean; readonly ifExists?: boolean },
  exists: boolean,
  subject: string,
): ResultBody | undefined {
  if (ifNew && exists) return refused('conflict', `${subject} exists already, and is left as it is`);
  return ifExists && !exists ? refused('conflict', `${subject} doesn't exist, and is not created`) : undefined;
}
