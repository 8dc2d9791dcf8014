// Checks an `external.apply`. placement-state does so before it writes, and an adapter before it sends one.
import {
  type CommandOf,
  type ExternalProviderChange,
  type ExternalWorkloadChange,
  flattenTree,
  LIMITS,
} from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { ProviderEntity } from '../formats/entities.ts';
import { qualifiedKey } from '../formats/keys.ts';
import { allocationEntries } from '../model/allocations.ts';
import { checkBareMetal, checkExternalAllocations } from './capacity.ts';
import type { ExternalProblem } from './problem.ts';
import { TreeEdits } from './tree-edits.ts';

type Command = CommandOf<'external.apply'>;

/** What the command does to the trees. */
export interface ExternalPlan {
  readonly before: readonly ProviderEntity[];
  readonly after: readonly ProviderEntity[];
  /** The workloads on providers that join another tree, or turn from a host into a pool or back. */
  readonly regrouped: ReadonlySet<string>;
}

export function planExternalChange(command: Command, fleet: Fleet): ExternalPlan | ExternalProblem {
  const { managedBy, providers = [], workloads = [] } = command;
  const edits = new TreeEdits(fleet, managedBy);
  const problem =
    firstOf(providers, (change) => checkIdentity(change, fleet) ?? checkZone(change, fleet) ?? edits.edit(change)) ??
    checkNewNames(providers, fleet) ??
    firstOf(workloads, (change) => checkWorkload(change, managedBy, edits, fleet)) ??
    checkExternalAllocations(command, fleet) ??
    checkBareMetal(command, fleet) ??
    checkDeclarations(command, fleet);
  const after = problem ?? edits.finish();
  if (!Array.isArray(after)) return after;
  const regrouped = new Set<string>();
  for (const report of after) {
    for (const { provider } of flattenTree(report)) {
      const { root, instances = [] } = fleet.provider(provider) ?? {};
      if (root?.name === report.provider && root.report?.shared === report.shared) continue;
      const users = Array.from([...instances, ...fleet.waitsWithShareOf(provider)], ({ workload }) => workload);
      if (users.some((key) => fleet.definitionOf(key)?.managedBy !== managedBy))
        return { kind: 'used-by-berth', provider };
      for (const workload of users) regrouped.add(workload);
    }
  }
  return { before: [...edits.before], after, regrouped };
}

function firstOf<Item>(
  items: readonly Item[],
  check: (item: Item) => ExternalProblem | undefined,
): ExternalProblem | undefined {
  for (const item of items) {
    const problem = check(item);
    if (problem) return problem;
  }
  return undefined;
}

/** A provider that Berth's own messages made has generation 0, and takes the first UUID that it is given. */
function checkIdentity(
  { provider, uuid, ifGeneration }: ExternalProviderChange,
  fleet: Fleet,
): ExternalProblem | undefined {
  const exists = fleet.provider(provider)?.root !== undefined;
  const holder = fleet.externalNames.withUuid(uuid);
  if (holder && (holder.provider !== provider || (exists && ifGeneration === null)))
    return { kind: 'uuid-taken', uuid };
  if (ifGeneration === null) return exists ? { kind: 'name-taken', provider } : undefined;
  if (!exists) return { kind: 'unknown-provider', provider };
  if (!holder && fleet.externalNames.identities.has(provider)) return { kind: 'name-taken', provider };
  const generation = holder?.generation ?? 0;
  return (ifGeneration ?? generation) === generation ? undefined : { kind: 'provider-changed', provider, generation };
}

function checkZone(
  { provider, addAggregates = [], removeAggregates = [] }: ExternalProviderChange,
  fleet: Fleet,
): ExternalProblem | undefined {
  if (addAggregates.length === 0) return undefined;
  const kept = fleet.provider(provider)?.aggregates.filter(({ name }) => !removeAggregates.includes(name)) ?? [];
  const aggregates = [...kept, ...addAggregates.flatMap((name) => fleet.aggregates.get(name) ?? [])];
  const zones = new Set(aggregates.flatMap(({ rules }) => rules.zone ?? []));
  return zones.size > 1 ? { kind: 'two-zones', provider } : undefined;
}

function checkNewNames(providers: readonly ExternalProviderChange[], fleet: Fleet): ExternalProblem | undefined {
  const taken = new Set(providers.map(({ provider }) => provider));
  for (const { rename } of providers) {
    if (rename === undefined) continue;
    if (taken.has(rename) || fleet.provider(rename)?.root) return { kind: 'name-taken', provider: rename };
    taken.add(rename);
  }
  return undefined;
}

function checkWorkload(
  { workload, tenant, ifGeneration, allocations }: ExternalWorkloadChange,
  managedBy: string,
  edits: TreeEdits,
  fleet: Fleet,
): ExternalProblem | undefined {
  const entity = fleet.workload(workload)?.entity;
  const others = fleet.qualifiedKeysOf(workload);
  // A workload without a tenant has its name to itself.
  const isTaken = tenant === undefined ? others.size > 0 : others.has(qualifiedKey(workload, tenant));
  if (isTaken || (entity && entity.definition.managedBy !== managedBy))
    return { kind: 'workload-name-taken', workload };
  const generation = entity ? (entity.generation ?? 0) : null;
  if (ifGeneration !== undefined && ifGeneration !== generation)
    return { kind: 'workload-changed', workload, generation };
  const [provider] = allocationEntries(allocations).find(([name]) => !edits.exists(name)) ?? [];
  return provider === undefined ? undefined : { kind: 'unknown-provider', provider };
}

function checkDeclarations({ declare = [] }: Command, { externalNames }: Fleet): ExternalProblem | undefined {
  const isFull = declare.some(({ kind }) => externalNames.declared(kind).size + declare.length > LIMITS.declarations);
  return isFull ? { kind: 'too-many-names' } : undefined;
}
