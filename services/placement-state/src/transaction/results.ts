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
  type WaitEntity,
  type Workload,
} from '@berth/state';

/** The workload's current placements, moves and waits, as a result. */
export function currentResult(workload: Workload): ResultBody {
  const { entity, instances, waits } = workload;
  const placed = [...instances.values()].sort(byInstanceNumber);
  const moves = placed.flatMap((instance) => (instance.move ? moveOf(instance, instance.move) : []));
  const [wait] = waits.values();
  return {
    status: statusOf(workload),
    ...(placed.length > 0 && { placements: placed.map(placementOf), spec: entity.definition.spec }),
    ...(moves.length > 0 && { moves }),
    ...(wait && {
      reason: wait.reason,
      instances: instanceNumbersOf(workload).filter((number) => !instances.has(number)),
    }),
  };
}

export function moveOf({ workload, instance, host }: InstanceEntity, to: Place & Partial<ClaimedPlace>): Move {
  const { claim, allocations, startsAfter } = to;
  return { workload, instance, claim, from: host, to: to.host, allocations, startsAfter };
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
    `workload ${entity.workload} exists, and differs in ${formatList(differing)}; release it first, or use another name`,
  );
}

/** Refuses a tenant's message about another tenant's workload. A message without a tenant may name any workload. */
export function checkTenant({ entity }: Workload, tenant: string | undefined): ResultBody | undefined {
  if (tenant === undefined || tenant === entity.definition.tenant) return undefined;
  return refused('forbidden', `workload ${entity.workload} does not belong to tenant ${tenant}`);
}

/** Refuses a boot whose wait has ended. `cause` is why it found no room. */
export function timedOut({ since, until = since }: Pick<WaitEntity, 'since' | 'until'>, cause: Reason): ResultBody {
  const message = `it found no room within ${(until - since) / 1000} s: ${cause.message}`;
  return { status: 'refused', reason: { ...cause, code: 'timeout', message } };
}

export function unknownProvider(name: string): ResultBody {
  return refused('unknown-provider', `no provider named ${name} has reported its inventory`);
}
