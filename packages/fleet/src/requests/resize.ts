import {
  type Allocations,
  asksForSomething,
  type Definition,
  definitionOf,
  type InstanceEntity,
  LIMITS,
  type Reason,
  type RequestOf,
  type Resources,
  unitsOf,
} from '@berth/contracts';
import { allocationsFrom, beyond, type Draw, drawnFrom, drawsOf } from '../allocations.ts';
import type { Fleet, Workload } from '../fleet.ts';
import { type Needs, needsOf } from '../needs.ts';
import { byNumber } from '../occupants.ts';
import { sharedWith } from '../picks.ts';
import type { Provider } from '../provider.ts';
import { drawLimit, inUnits, roomIn } from '../supply.ts';
import { type Host, providersServing } from '../tree.ts';
import type { Trial } from '../trial.ts';
import { stillMoving } from './move.ts';

export interface Resizing {
  readonly definition: Definition;
  /** The instances that stay where they are, at their new size; and those that must move. */
  readonly stayers: readonly InstanceEntity[];
  readonly movers: readonly InstanceEntity[];
}

/** It needs no search, so the scheduler and placement-state each work it out. The trial is left with the stayers. */
export function resizingBy(
  { resources }: RequestOf<'resize'>,
  { entity, instances }: Workload,
  trial: Trial,
): Resizing | { readonly reason: Reason } {
  const definition = definitionOf({ ...entity.definition, resources });
  const placed = [...instances.values()].sort(byNumber);
  const reason = faultIn(definition) ?? stillMoving(placed);
  if (reason) return { reason };
  const needs = needsOf(definition);
  const stayers: InstanceEntity[] = [];
  const movers: InstanceEntity[] = [];
  for (const instance of placed) {
    const resized = inPlace(instance, instance.size ?? entity.definition.resources ?? {}, needs, trial.fleet);
    if (resized) {
      trial.lift([instance]);
      trial.hold(resized, needs.memberships);
      stayers.push(resized);
    } else {
      movers.push(instance);
    }
  }
  return { definition, stayers, movers };
}

function faultIn(definition: Definition): Reason | undefined {
  if (!asksForSomething(definition))
    return { code: 'invalid', message: 'resources: the workload has no parts, so give it an amount above 0' };
  if (unitsOf(definition) <= LIMITS.units) return undefined;
  return { code: 'too-large', message: `with its parts, an instance would have over ${LIMITS.units} units` };
}

/** Parts keep their devices, and so does anything else that the old size didn't ask for. */
function inPlace(
  instance: InstanceEntity,
  before: Resources,
  needs: Needs,
  fleet: Fleet,
): InstanceEntity | undefined {
  const host = fleet.hosts.get(instance.host);
  if (!host) return undefined;
  const { resources = {} } = needs.definition;
  const kept =
    instance.forParts ??
    allocationsFrom(drawsOf(instance.allocations).filter(([, resourceClass]) => !(resourceClass in before)));
  const present = drawsOf(beyond(instance.allocations, kept));
  const draws = drawsOf(kept);
  for (const [resourceClass, amount] of Object.entries(resources)) {
    const held = present.filter((draw) => draw[1] === resourceClass);
    if (held.reduce((sum, draw) => sum + draw[2], 0) === amount) {
      draws.push(...held);
      continue;
    }
    const supplier = suppliersAfter(held, host, fleet).find(({ name }) =>
      allows([name, resourceClass, amount], kept, instance, needs, fleet),
    );
    if (!supplier) return undefined;
    draws.push([supplier.name, resourceClass, amount]);
  }
  const { size: _, ...rest } = instance;
  return { ...rest, allocations: allocationsFrom(draws), forParts: sharedWith(resources, kept) };
}

/** Its present supplier first. A class may change provider within the host, but never to or from a pool. */
function suppliersAfter(held: readonly Draw[], host: Host, fleet: Fleet): readonly Provider[] {
  const holders = held.flatMap(([name]) => fleet.provider(name) ?? []);
  if (holders.length === 0) return providersServing(host);
  return holders.some(({ root }) => root !== host.root) ? holders : [...holders, ...host.providers];
}

/** An allocation may always shrink, even where the provider is over capacity or closed. */
function allows(
  [name, resourceClass, amount]: Draw,
  kept: Allocations,
  instance: InstanceEntity,
  needs: Needs,
  fleet: Fleet,
): boolean {
  const provider = fleet.provider(name);
  const supply = provider?.supplies.get(resourceClass);
  if (!provider || (supply && !inUnits(supply, amount))) return false;
  const total = amount + drawnFrom(kept, name, resourceClass);
  const growth = total - drawnFrom(instance.allocations, name, resourceClass);
  if (growth <= 0) return true;
  return (
    (provider.closure ?? fleet.provider(instance.host)?.closure) === undefined &&
    growth <= roomIn(provider, resourceClass, needs) &&
    total <= drawLimit(provider, resourceClass)
  );
}
