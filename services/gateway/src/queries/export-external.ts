// The steps of an export that recreate what `external.apply` has recorded.
import { type ExternalProviderChange, type ExternalWorkloadChange, externalCommands, flattenTree } from '@berth/api';
import { groupBy } from '@berth/base';
import { allocationsOfWorkload, type Fleet, type Provider, type Tree, type Workload } from '@berth/state';

/** Identities and declarations don't say which scheduler made them. */
const ANY_SCHEDULER = 'export';

export function* managedTreeSteps(trees: readonly Tree[], fleet: Fleet): Generator<object[]> {
  for (const [managedBy, own] of groupBy(trees, ({ report }) => report.managedBy)) {
    if (managedBy === undefined) continue;
    const changes: ExternalProviderChange[][] = [];
    for (const tree of own) {
      changes.push(changesOfTree(tree, managedBy, fleet));
      yield [];
    }
    yield* stepsOf(managedBy, { trees: changes });
  }
}

/** It has the traits and aggregates too, or the later steps that set those would raise the generations. */
function changesOfTree({ report }: Tree, managedBy: string, fleet: Fleet): ExternalProviderChange[] {
  return flattenTree(report).map(({ provider, inventory }) => {
    const { parent, aggregates, capabilitiesBySource } = fleet.provider(provider) as Provider;
    return {
      provider,
      uuid: fleet.externalNames.uuidOf(provider),
      ifGeneration: null,
      addToGeneration: fleet.externalNames.identities.get(provider)?.generation,
      parent: parent?.name,
      inventory,
      shared: report.shared,
      capabilities: capabilitiesBySource.get(managedBy)?.slice(),
      addAggregates: aggregates.map(({ name }) => name),
    };
  });
}

export function* managedWorkloadSteps(workloads: readonly Workload[]): Generator<object[]> {
  for (const [managedBy, own] of groupBy(workloads, ({ entity }) => entity.definition.managedBy))
    if (managedBy !== undefined) yield* stepsOf(managedBy, { workloads: own.map(changeOfWorkload) });
}

function changeOfWorkload(workload: Workload): ExternalWorkloadChange {
  const { workload: name, generation, definition } = workload.entity;
  const { tenant, hints } = definition;
  const allocations = allocationsOfWorkload(workload);
  return { workload: name, ifGeneration: null, addToGeneration: generation, tenant, hints, allocations };
}

/** The declarations, and the identities of Berth's own providers. */
export function externalNameSteps(fleet: Fleet): Generator<object[]> {
  const entities = [...fleet.externalNames.entities()];
  const declare = entities.flatMap((each) => (each.type === 'declaration' ? { kind: each.kind, name: each.name } : []));
  const trees = [...fleet.externalNames.identities.values()].flatMap(({ provider, uuid, generation }) => {
    const tree = fleet.provider(provider)?.tree;
    return tree && tree.report.managedBy === undefined ? [[{ provider, uuid, addToGeneration: generation }]] : [];
  });
  return stepsOf(ANY_SCHEDULER, { declare, trees });
}

function* stepsOf(...contents: Parameters<typeof externalCommands>): Generator<object[]> {
  for (const command of externalCommands(...contents)) yield [{ ...command, expect: { status: 'applied' } }];
}
