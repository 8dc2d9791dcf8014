import {
  applied,
  asksForSomething,
  type CommandOf,
  canonicalJson,
  type Definition,
  definitionOf,
  jsonBytes,
  type Outcome,
  oversized,
  type Placement,
  refused,
} from '@berth/contracts';
import {
  drawsOf,
  type Fleet,
  needsOf,
  objectionTo,
  providersUnder,
  totalsOf,
  type Workload,
} from '@berth/fleet';
import { grant, occupy } from '../lifecycle/occupancy.ts';
import { trespass } from '../requests/ownership.ts';
import { redefinition } from '../requests/standing.ts';
import type { Transaction } from '../transaction.ts';
import { unknownProvider } from '../unknown-provider.ts';

type Adopt = CommandOf<'workload.adopt'>;

/** Records what already runs, whatever the capacity and the rules say. Only what can't be true is refused. */
export function adopt(command: Adopt, id: string, transaction: Transaction): Outcome {
  const { fleet } = transaction;
  const { workload, placements } = command;
  const excess = oversized('written out, the list of placements', jsonBytes(placements));
  if (excess) return { status: 'invalid', reason: excess };
  const definition = adoptedDefinition(command);
  const existing = fleet.workload(workload);
  if (existing) {
    return (
      trespass(existing, command.tenant) ??
      redefinition(existing, definition) ??
      readoption(existing, placements)
    );
  }
  const reason = objectionTo(needsOf(definition), fleet);
  if (reason) return { status: 'refused', reason };
  const refusal = impossibility(placements, fleet);
  if (refusal) return refusal;
  transaction.create(workload, id, definition);
  for (const placement of placements)
    occupy(
      { workload, instance: placement.instance },
      grant(placement, undefined, transaction),
      'running',
      transaction,
    );
  return applied();
}

/** Without `resources` or `parts`, an instance is taken to need what the first one holds. */
function adoptedDefinition(command: Adopt): Definition {
  const { placements, preemptible = false } = command;
  const resources = asksForSomething(command)
    ? command.resources
    : totalsOf(drawsOf(placements[0]?.allocations ?? {}));
  return definitionOf({ ...command, resources, preemptible, count: placements.length });
}

function readoption({ entity, instances }: Workload, placements: readonly Placement[]): Outcome {
  const isKnown = ({ instance, host, allocations }: Placement): boolean => {
    const known = instances.get(instance);
    return known?.host === host && canonicalJson(known.allocations) === canonicalJson(allocations);
  };
  return placements.every(isKnown)
    ? applied()
    : refused('conflict', `workload ${entity.workload} exists, with other placements`);
}

function impossibility(placements: readonly Placement[], fleet: Fleet): Outcome | undefined {
  const taken = new Set<string>();
  const totals = totalsOf(placements.flatMap(({ allocations }) => drawsOf(allocations)));
  for (const { host: name, allocations } of placements) {
    const host = fleet.hosts.get(name);
    if (!host)
      return fleet.provider(name)?.root
        ? refused('conflict', `${name} is not a host`)
        : unknownProvider(name);
    if (host.root.exclusive > 0 || (host.report.baremetal && (host.root.occupants > 0 || taken.has(name)))) {
      return refused('conflict', `${name} is bare metal, and takes no second instance`);
    }
    taken.add(name);
    const fenced = [...providersUnder({ host: name, allocations })].find(
      (under) => fleet.provider(under)?.condition.status === 'fenced',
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
      if (overflowing)
        return refused('conflict', `the use of ${overflowing} on ${supplier} could pass 2^53 - 1`);
    }
  }
  return undefined;
}
