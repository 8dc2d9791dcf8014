// A snapshot is a series of parts, each in V8's serialization: the workloads in columns, and then the other entities.
import { deserialize, serialize } from 'node:v8';
import { parseJson, stringifyJson } from '@berth/api';
import type { WorkloadBlock } from '../columns/workload-blocks.ts';
import type { Entity } from '../formats/entities.ts';
import type { StateStore } from './state-store.ts';

/** Change it with the layout of a part. A snapshot of another layout is ignored, so it needs no migration. */
const LAYOUT = 2;
const PART_CHARACTERS = 400_000;

type Content =
  | { readonly block: WorkloadBlock }
  | { readonly entities: string }
  /** Apart from the other entities, so that a scheduler needn't parse them. */
  | { readonly receipts: ReadonlyArray<readonly [sequence: number, text: string]> };

/**
 * Each part takes milliseconds, and the state may change between two of them. Replaying the ledger from before the first
 * repairs that, because every record holds a whole entity.
 */
export function* partsOf(state: StateStore): Generator<Buffer> {
  const encode = (content: Content): Buffer => serialize({ layout: LAYOUT, ...content });
  for (const block of state.fleet.packWorkloads()) yield encode({ block });
  for (const texts of inParts(textsOf(state), (text) => text)) yield encode({ entities: texts.join() });
  for (const receipts of inParts(state.receipts.texts(), ([, text]) => text)) yield encode({ receipts });
}

function* textsOf(state: StateStore): Generator<string> {
  for (const entity of state.entitiesOnHeap()) yield stringifyJson(entity);
}

/** The last part may be empty. */
function* inParts<Item>(items: Iterable<Item>, textOf: (item: Item) => string): Generator<Item[]> {
  let [part, characters]: [Item[], number] = [[], 0];
  for (const item of items) {
    part.push(item);
    characters += textOf(item).length;
    if (characters < PART_CHARACTERS) continue;
    yield part;
    [part, characters] = [[], 0];
  }
  yield part;
}

/** Returns the function that adds a snapshot's next part to the state. */
export function partLoaderFor(state: StateStore): (bytes: Buffer) => void {
  const workloads = state.fleet.workloadUnpacker();
  return (bytes) => {
    const part: Content & { readonly layout: number } = deserialize(bytes);
    if (part.layout !== LAYOUT) throw new Error('another release wrote it');
    if ('block' in part) workloads.add(part.block);
    else if ('entities' in part) for (const entity of parseJson<Entity[]>(`[${part.entities}]`)) state.put(entity);
    else for (const [sequence, text] of part.receipts) state.receipts.add(sequence, text);
  };
}
