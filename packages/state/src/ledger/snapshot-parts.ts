// A snapshot is a series of parts, each in V8's serialization: the workloads in columns, and then the other entities.
import { deserialize, serialize } from 'node:v8';
import { parseJson, stringifyJson } from '@berth/api';
import type { WorkloadBlock } from '../columns/workload-blocks.ts';
import type { Entity } from '../formats/entities.ts';
import type { StateStore } from './state-store.ts';

/** Change it with the layout of a part. A snapshot of another layout is ignored, so it needs no migration. */
const LAYOUT = 1;
const PART_CHARACTERS = 400_000;

type Part = { readonly layout: number } & ({ readonly block: WorkloadBlock } | { readonly entities: string });

/**
 * Each part takes milliseconds, and the state may change between two of them. Replaying the ledger from before the first
 * repairs that, because every record holds a whole entity.
 */
export function* partsOf(state: StateStore): Generator<Buffer> {
  const encode = (part: Part): Buffer => serialize(part);
  for (const block of state.fleet.packWorkloads()) yield encode({ layout: LAYOUT, block });
  let entities = '';
  for (const text of textsOf(state)) {
    entities += `${entities && ','}${text}`;
    if (entities.length < PART_CHARACTERS) continue;
    yield encode({ layout: LAYOUT, entities });
    entities = '';
  }
  yield encode({ layout: LAYOUT, entities });
}

function* textsOf(state: StateStore): Generator<string> {
  for (const entity of state.entitiesOnHeap()) yield stringifyJson(entity);
  yield* state.receipts.texts();
}

/** Returns the function that adds a snapshot's next part to the state. */
export function partLoaderFor(state: StateStore): (bytes: Buffer) => void {
  const workloads = state.fleet.workloadUnpacker();
  return (bytes) => {
    const part: Part = deserialize(bytes);
    if (part.layout !== LAYOUT) throw new Error('another release wrote it');
    if ('block' in part) workloads.add(part.block);
    else for (const entity of parseJson<Entity[]>(`[${part.entities}]`)) state.put(entity);
  };
}
