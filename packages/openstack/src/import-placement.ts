import { importAggregates } from './aggregates.ts';
import { importConsumer } from './consumers.ts';
import { forestOf } from './forest.ts';
import { PlacementClient, type PlacementOptions } from './placement-client.ts';
import { importTree } from './providers.ts';
import { readSnapshot } from './snapshot.ts';
import { Transcript } from './transcript.ts';

export interface Import {
  /** In the order to send them: reports first, then the commands that rest on them. */
  readonly messages: unknown[];
  /** What was left out or changed on the way, one sentence each. */
  readonly notes: string[];
}

/** Only reads. Rejects with a PlacementError when the service can't be read to the end. */
export async function importPlacement(options: PlacementOptions): Promise<Import> {
  const snapshot = await readSnapshot(new PlacementClient(options));
  const transcript = new Transcript();
  const roots = forestOf(snapshot.providers, transcript);
  const providers = new Map(roots.flatMap((root) => importTree(root, transcript)));
  for (const { name, disabled } of providers.values()) {
    if (disabled)
      transcript.add({ type: 'provider.set', provider: name, status: 'disabled' }, `the status of ${name}`);
  }
  importAggregates(providers.values(), transcript);
  for (const consumer of snapshot.consumers) importConsumer(consumer, providers, transcript);
  return { messages: transcript.messages, notes: [...snapshot.notes, ...transcript.notes] };
}
