import {
  canonicalJson,
  type Definition,
  type InstanceEntity,
  listed,
  type Outcome,
  type Placement,
  refused,
} from '@berth/contracts';
import type { Workload } from '@berth/fleet';

/** How a workload stands now, as the answer to its boot. */
export function standing({ entity, instances }: Workload): Outcome {
  const placements = [...instances.values()].sort((a, b) => a.instance - b.instance).map(placementOf);
  return { status: 'placed', placements, spec: entity.definition.spec };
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
