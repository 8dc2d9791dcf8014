import {
  applied,
  type CommandOf,
  canonicalJson,
  checkSize,
  type Definition,
  definitionOf,
  jsonBytes,
  LIMITS,
  maxJsonBytes,
  type Placement,
  type ResultBody,
  refused,
  requestsResources,
} from '@berth/api';
import {
  allocationEntries,
  checkNewWorkload,
  type Fleet,
  lookUpWorkload,
  needsIn,
  providersOf,
  totalsByClass,
  type Workload,
  workloadNameOf,
} from '@berth/state';
import { assignClaimId, createInstance } from '../lifecycle/instances.ts';
import { checkSameDefinition, unknownProvider } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { exceededLimitsOf } from './tenants.ts';

type Adopt = CommandOf<'workload.adopt'>;

/**
 * Records a workload that is already running, regardless of capacity and constraints. It refuses only the impossible.
 */
export function adopt(command: Adopt, id: string, transaction: Transaction): ResultBody {
  const { fleet } = transaction;
  const { placements } = command;
  const mayBeTooLarge = maxJsonBytes(placements) > LIMITS.messageBytes;
  const tooLarge = mayBeTooLarge && checkSize('written out, the list of placements', jsonBytes(placements));
  if (tooLarge) return { status: 'invalid', reason: tooLarge };
  const definition = adoptedDefinition(command);
  const { workload: existing, key: workload, reason: taken } = lookUpWorkload(command, fleet);
  if (existing) return checkSameDefinition(existing, definition) ?? repeatedAdoption(existing, placements);
  const needs = needsIn(fleet, definition, placements.length);
  const reason = taken ?? checkNewWorkload(needs, fleet);
  if (reason) return { status: 'refused', reason };
  const refusal = checkAdoptable(placements, fleet);
  if (refusal) return refusal;
  transaction.createWorkload(workload, id, definition, { endsAt: needs.endsAt });
  for (const placement of placements)
    createInstance(
      { workload, instance: placement.instance },
      assignClaimId(placement, undefined, transaction),
      'running',
      transaction,
    );
  return applied(exceededLimitsOf(definition.tenant, fleet));
}

/** Without `resources` or `parts`, every instance is assumed to need what the first one has allocated. */
function adoptedDefinition(command: Adopt): Definition {
  const { placements, preemptible = false } = command;
  const resources = requestsResources(command)
    ? command.resources
    : totalsByClass(allocationEntries(placements[0]?.allocations ?? {}));
  // A spread that is followed by new fields would give each object a hidden class of its own.
  return definitionOf(Object.assign({}, command, { resources, preemptible, count: placements.length }));
}

function repeatedAdoption({ entity, instances }: Workload, placements: readonly Placement[]): ResultBody {
  const isKnown = ({ instance, host, allocations }: Placement): boolean => {
    const known = instances.get(instance);
    return known?.host === host && canonicalJson(known.allocations) === canonicalJson(allocations);
  };
  return placements.every(isKnown)
    ? applied()
    : refused('conflict', `workload ${workloadNameOf(entity.workload)} exists, with other placements`);
}

function checkAdoptable(placements: readonly Placement[], fleet: Fleet): ResultBody | undefined {
  const taken = new Set<string>();
  const totals = totalsByClass(placements.flatMap(({ allocations }) => allocationEntries(allocations)));
  for (const { host: name, allocations } of placements) {
    const host = fleet.hosts.get(name);
    if (!host) return fleet.provider(name)?.root ? refused('conflict', `${name} is not a host`) : unknownProvider(name);
    if (host.root.exclusive > 0 || (host.report.baremetal && (host.root.occupants > 0 || taken.has(name)))) {
      return refused('conflict', `${name} is bare metal, and takes no second instance`);
    }
    taken.add(name);
    const fenced = [...providersOf({ host: name, allocations })].find(
      (supplier) => fleet.provider(supplier)?.condition.status === 'fenced',
    );
    if (fenced !== undefined) return refused('conflict', `${fenced} is fenced, so nothing runs on it`);
    for (const [supplier, amounts] of Object.entries(allocations)) {
      const provider = fleet.provider(supplier);
      if (!provider?.tree) return unknownProvider(supplier);
      if (provider.root !== host.root && !provider.report?.shared) {
        return refused('conflict', `${supplier} is neither part of ${name} nor a shared pool`);
      }
      const overflowing = Object.keys(amounts).find(
        (resourceClass) =>
          !Number.isSafeInteger((provider.used.get(resourceClass) ?? 0) + (totals[resourceClass] ?? 0)),
      );
      if (overflowing) return refused('conflict', `the use of ${overflowing} on ${supplier} could pass 2^53 - 1`);
    }
  }
  return undefined;
}
