// Turns a Placement into Berth's own providers and movable workloads, for a site that leaves Nova.
import { aggregateCommands } from '@berth/api';
import { ImportOutput, type ImportResult } from '../import/import-output.ts';
import { PlacementClient, type PlacementOptions } from '../import/placement-client.ts';
import { buildTrees } from '../import/provider-tree.ts';
import { readSnapshot } from '../import/snapshot.ts';
import { importConsumer } from './consumers.ts';
import { type ImportedProvider, importTree } from './providers.ts';

/** Only reads from Placement. Rejects with a PlacementError if the read can't be completed. */
export async function takeOverPlacement(options: PlacementOptions): Promise<ImportResult> {
  const snapshot = await readSnapshot(new PlacementClient(options));
  const output = new ImportOutput();
  const roots = buildTrees(snapshot.providers, output);
  const providers = new Map(roots.flatMap((root) => importTree(root, output)));
  for (const { name, disabled } of providers.values()) {
    if (disabled) output.add({ type: 'provider.set', provider: name, status: 'disabled' }, `the status of ${name}`);
  }
  importAggregates(providers.values(), output);
  for (const consumer of snapshot.consumers) importConsumer(consumer, providers, output);
  return { messages: output.messages, notes: [...snapshot.notes, ...output.notes] };
}

function importAggregates(providers: Iterable<ImportedProvider>, output: ImportOutput): void {
  const members = new Map<string, string[]>();
  for (const { name, aggregates } of providers) {
    for (const aggregate of aggregates) {
      const names = members.get(aggregate) ?? [];
      names.push(name);
      members.set(aggregate, names);
    }
  }
  for (const [aggregate, names] of [...members].sort(([left], [right]) => (left < right ? -1 : 1))) {
    for (const command of aggregateCommands({ aggregate, providers: names }))
      output.add(command, `aggregate ${aggregate}`);
  }
}
