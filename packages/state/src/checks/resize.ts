import {
  type Definition,
  definitionOf,
  GROW_ONLY_DISKS,
  LIMITS,
  priorityOf,
  type Reason,
  type RequestOf,
  requestsResources,
  unitsOf,
} from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, WaitEntity } from '../formats/entities.ts';
import { amountsOfConsumer, instanceTotalsOf } from '../model/consumer-amounts.ts';
import { addToCount } from '../model/counts.ts';
import type { Needs } from '../model/needs.ts';
import { byInstanceNumber, instanceNumbersIn } from '../model/occupants.ts';
import { rankOfNewRequest } from '../model/queue-rank.ts';
import { staysOf } from '../model/stays.ts';
import { type Amounts, amountsFor, resourcesOf } from '../model/tenant-account.ts';
import { admitsAll, checkAddition } from './admission.ts';
import { type Arrangement, tasksFit } from './arrangement.ts';
import { assumeEvictions } from './eviction.ts';
import { checkCanHandOver, checkNotMoving } from './move.ts';
import { guarantorFor } from './quota.ts';
import { needsIn } from './request-needs.ts';
import { resizeInPlace, resizeShares } from './resize-allocations.ts';
import { moveTaskOf, type PlacedTask, type Task } from './tasks.ts';
import { checkNotBooked, isBootWaiting } from './update.ts';

export interface ResizePlan {
  readonly definition: Definition;
  /** The instances that fit on their current hosts, with their new allocations. */
  readonly resizedInPlace: readonly InstanceEntity[];
  /** The workload's waits, with their pool shares resized. */
  readonly waits: readonly WaitEntity[];
  readonly toMove: readonly Task[];
}

/**
 * Needs no search, so the scheduler and placement-state each compute it. The instances in `mustMove` move even if they
 * would fit in place. What changes in place, or in a pool, stays in `tentative`.
 */
export function planResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  tentative: TentativeChanges,
  mustMove: ReadonlySet<number> = new Set(),
): ResizePlan | { readonly reason: Reason } {
  const { fleet } = tentative;
  const { instances, waits } = workload;
  const definition = resizedDefinitionOf(request, workload);
  const placed = [...instances.values()].sort(byInstanceNumber);
  const needs = needsOfResize(request, workload, fleet);
  const plan = { definition, resizedInPlace: [] as InstanceEntity[], waits: [] as WaitEntity[], toMove: [] as Task[] };
  for (const instance of placed) {
    const resized = mustMove.has(instance.instance) ? undefined : resizeInPlace(instance, needs, fleet);
    if (resized) {
      tentative.remove([instance]);
      tentative.add(resized, needs.memberships);
      tentative.changeStays({ removed: [], added: staysOf(resized, definition) });
      plan.resizedInPlace.push(resized);
      continue;
    }
    const shares = resizeShares(instance, needs, tentative);
    if (shares && 'reason' in shares) return shares;
    const noHandover = checkCanHandOver([instance], fleet);
    if (noHandover) return { reason: noHandover };
    plan.toMove.push(moveTaskOf(instance, fleet, { shares, rank: needs.rank }, definition));
  }
  for (const wait of waits.values()) {
    const shares = resizeShares(wait, needs, tentative);
    if (shares && 'reason' in shares) return shares;
    plan.waits.push({ ...wait, shares, size: undefined });
  }
  return plan;
}

/** A resize is within its quota if what it adds is. */
export function needsOfResize(request: RequestOf<'resize'>, workload: Workload, fleet: Fleet): Needs {
  const definition = resizedDefinitionOf(request, workload);
  const growth = { tenant: definition.tenant, resources: resourcesOf(growthOf(definition, workload)) };
  const rank = rankOfNewRequest(priorityOf(definition), guarantorFor(growth, 1, fleet));
  return needsIn(fleet, definition, 0, { workload: workload.entity.workload, rank });
}

/** By how much the instances grow, in each class. What one gives up doesn't count for another. */
function growthOf(resized: Definition, { entity, instances, waits }: Workload): Amounts {
  const totals = instanceTotalsOf(resized);
  const growth = new Map<string, number>();
  for (const consumer of [...instances.values(), ...waits.values()]) {
    const before = amountsOfConsumer(consumer, entity.definition);
    for (const [name, amount] of amountsFor(totals, instanceNumbersIn(consumer).length))
      if (amount > (before.get(name) ?? 0)) addToCount(growth, name, amount - (before.get(name) ?? 0));
  }
  return growth;
}

/** A boot that waits is admitted when it is placed. */
export function checkAdmissionOfResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  fleet: Fleet,
): Reason | undefined {
  const { definition, endsAt } = workload.entity;
  if (admitsAll(definition, fleet) || (isBootWaiting(workload) && definition.startAt === undefined)) return undefined;
  const resized = resizedDefinitionOf(request, workload);
  return checkAddition({ definition: resized, added: growthOf(resized, workload), endsAt }, fleet);
}

function resizedDefinitionOf({ resources }: RequestOf<'resize'>, { entity }: Workload): Definition {
  return definitionOf({ ...entity.definition, resources });
}

/**
 * Counts the resize in `tentative`, apart from its moves. `moves` may also have members of its groups that go along.
 * Returns undefined unless everything fits now.
 */
function checkedResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  moves: readonly PlacedTask[],
  tentative: TentativeChanges,
): ResizePlan | undefined {
  const own = moves.filter(({ needs }) => needs.workload === workload.entity.workload);
  const plan = planResize(request, workload, tentative, new Set(own.flatMap(({ instances }) => instances)));
  return !('reason' in plan) && plan.toMove.length === own.length && tasksFit(moves, tentative.fleet)
    ? plan
    : undefined;
}

/**
 * Counts the evictions, and the resize apart from its moves, as the ledger will. Returns undefined if it doesn't fit.
 */
export function assumeResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  { tasks, victims }: Arrangement,
  tentative: TentativeChanges,
): ResizePlan | undefined {
  assumeEvictions(victims, () => resizeFits(request, workload, tasks, tentative.fleet), tentative);
  return checkedResize(request, workload, tasks, tentative);
}

export function resizeFits(
  request: RequestOf<'resize'>,
  workload: Workload,
  moves: readonly PlacedTask[],
  fleet: Fleet,
): boolean {
  return TentativeChanges.whatIfUntracked(
    fleet,
    (tentative) => checkedResize(request, workload, moves, tentative) !== undefined,
  );
}

/** The reason to refuse a resize regardless of capacity, if there is one. */
export function checkResizable(request: RequestOf<'resize'>, workload: Workload, fleet: Fleet): Reason | undefined {
  const definition = resizedDefinitionOf(request, workload);
  return (
    checkDefinitionSize(definition) ??
    checkNotBooked(workload) ??
    checkNotMoving([...workload.instances.values()]) ??
    checkDisksCanShrink(definition, workload, fleet)
  );
}

/** The instance would go on using the space that the ledger has freed. */
function checkDisksCanShrink(resized: Definition, { entity, instances }: Workload, fleet: Fleet): Reason | undefined {
  const wanted = instanceTotalsOf(resized).get('DISK_GB') ?? 0;
  for (const each of instances.values()) {
    const held = amountsOfConsumer(each, entity.definition).get('DISK_GB') ?? 0;
    if (held > wanted && fleet.provider(each.host)?.hasCapability(GROW_ONLY_DISKS))
      return {
        code: 'conflict',
        message: `instance ${each.instance} has ${held} DISK_GB, and a disk on ${each.host} can't shrink`,
      };
  }
  return undefined;
}

function checkDefinitionSize(definition: Definition): Reason | undefined {
  if (!requestsResources(definition))
    return { code: 'invalid', message: 'resources: the workload has no parts, so give it an amount above 0' };
  if (unitsOf(definition) <= LIMITS.units) return undefined;
  return { code: 'too-large', message: `with its parts, an instance would have over ${LIMITS.units} units` };
}
