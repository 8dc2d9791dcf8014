// A snapshot is a series of parts, each in V8's serialization: the workloads in columns, and then the other entities.
// A part is compressed at once: every 64 MB of buffers that live until Kafka answers cost a full garbage collection.
import { deserialize, serialize } from 'node:v8';
import type { Steps } from '@berth/base';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import type { WorkloadBlock } from '../columns/workload-blocks.ts';
import { type EntityBlock, packEntities, unpackEntities } from './entity-blocks.ts';
import type { StateStore } from './state-store.ts';

/** Change it with the layout of a part. A snapshot of another layout is ignored, so it needs no migration. */
const LAYOUT = 2;
const PART_CHARACTERS = 400_000;

type Content =
  | { readonly block: WorkloadBlock }
  | { readonly entities: EntityBlock }
  /** Apart from the other entities, so that a scheduler needn't parse them. */
  | { readonly receipts: ReadonlyArray<readonly [sequence: number, text: string]> };

/**
 * Each part takes milliseconds, and the state may change between two of them. Replaying the ledger from before the first
 * repairs that, because every record holds a whole entity.
 */
export function* partsOf(state: StateStore): Generator<Buffer> {
  const encode = (content: Content): Buffer => compressFrameSync(serialize({ layout: LAYOUT, ...content }));
  for (const block of state.fleet.packWorkloads()) yield encode({ block });
  for (const entities of packEntities(state.entitiesOnHeap())) yield encode({ entities });
  let [receipts, characters]: [Array<[number, string]>, number] = [[], 0];
  for (const [sequence, text] of state.receipts.texts()) {
    receipts.push([sequence, text]);
    characters += text.length;
    if (characters < PART_CHARACTERS) continue;
    yield encode({ receipts });
    [receipts, characters] = [[], 0];
  }
  yield encode({ receipts });
}

/** Returns the function that adds a snapshot's next part to the state. */
export function partLoaderFor(state: StateStore): (bytes: Buffer) => Steps {
  const workloads = state.fleet.workloadUnpacker();
  return function* (bytes) {
    const part: Content & { readonly layout: number } = deserialize(decompressFrameSync(bytes));
    if (part.layout !== LAYOUT) throw new Error('another release wrote it');
    if ('block' in part) return workloads.add(part.block);
    yield* workloads.finish();
    if ('entities' in part) for (const entity of unpackEntities(part.entities)) state.putInterned(entity);
    else for (const [sequence, text] of part.receipts) state.receipts.add(sequence, text);
  };
}
