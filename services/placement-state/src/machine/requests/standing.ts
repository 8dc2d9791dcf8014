import {
  canonicalJson,
  type Definition,
  type InstanceEntity,
  listed,
  type Move,
  type Outcome,
  type Place,
  type Placement,
  refused,
} from '@berth/contracts';
import { byNumber, numbersOf, statusOf, type Workload } from '@berth/fleet';

/** How a workload stands now, as the answer to its boot. */
export function standing(workload: Workload): Outcome {
  const { entity, instances, waits } = workload;
  const placed = [...instances.values()].sort(byNumber);
  const moves = placed.flatMap((instance) => (instance.move ? moveOf(instance, instance.move) : []));
  const [wait] = waits.values();
  return {
    status: statusOf(workload),
    ...(placed.length > 0 && { placements: placed.map(placementOf), spec: entity.definition.spec }),
    ...(moves.length > 0 && { moves }),
    ...(wait && {
      reason: wait.reason,
      instances: numbersOf(workload).filter((number) => !instances.has(number)),
    }),
  };
}

export function moveOf(
  { workload, instance, host }: InstanceEntity,
  to: Place & { readonly claim?: string },
): Move {
  return { workload, instance, claim: to.claim, from: host, to: to.host, allocations: to.allocations };
}

export function placementOf({ instance, claim, host, allocations }: InstanceEntity): Placement {
  return { instance, claim, host, allocations };
}

/** The refusal for a second, different definition under a workload's name. */
export function redefinition({ entity }: Workload, definition: Definition): Outcome | undefined {
  const fields = Object.keys({ ...entity.definition, ...definition }) as Array<keyof Definition>;
  const differing = fields.filter(
    (field) => canonicalJson(entity.definition[field]) !== canonicalJson(definition[field]),
  );
  if (differing.length === 0) return undefined;
  return refused(
    'conflict',
    `workload ${entity.workload} exists, and differs in ${listed(differing)}; release it first, or use another name`,
  );
}
