import { getOrInsert } from '@berth/base';
import type { Provider, Tree } from '@berth/state';
import type { PlacementModel } from '../model/placement-model.ts';

const MAX_BYTES = 64 * 2 ** 20;
const BYTES_PER_ENTRY = 300;

interface Entry<Value> {
  readonly version: number;
  readonly value: Value;
}

/**
 * Keeps what has been worked out for a tree until the usage or status of a provider that went into it changes. Between
 * two requests of a scheduler, few do. Any other change of a provider empties it, and so does reaching its size.
 */
export class TreeCache<Value> {
  readonly #stores = new WeakMap<PlacementModel, Store<Value>>();
  readonly #bytesOf: (value: Value) => number;

  constructor(bytesOf: (value: Value) => number) {
    this.#bytesOf = bytesOf;
  }

  /** For one request. `key` is all that `compute` reads of it, and `inputsOf` gives the providers that it reads. */
  memoize(
    model: PlacementModel,
    key: string,
    inputsOf: (tree: Tree) => readonly Provider[],
    compute: (tree: Tree) => Value,
  ): (tree: Tree) => Value {
    // A provider may get its UUID without a change of its tree.
    const layout = `${model.fleet.treeVersion} ${model.fleet.externalNames.identities.size}`;
    const known = this.#stores.get(model);
    const store = known?.layout === layout && known.bytes < MAX_BYTES ? known : { layout, bytes: 0, byKey: new Map() };
    this.#stores.set(model, store);
    const entries: Map<Tree, Entry<Value>> = getOrInsert(store.byKey, key, () => {
      store.bytes += BYTES_PER_ENTRY + key.length;
      return new Map();
    });
    return (tree) => {
      let version = 0;
      for (const { root } of inputsOf(tree)) version = Math.max(version, root?.changeLink?.version ?? 0);
      const entry = entries.get(tree);
      if (entry?.version === version) return entry.value;
      const value = compute(tree);
      store.bytes += this.#bytesOf(value) + (entry ? -this.#bytesOf(entry.value) : BYTES_PER_ENTRY);
      entries.set(tree, { version, value });
      return value;
    };
  }
}

interface Store<Value> {
  readonly layout: string;
  bytes: number;
  readonly byKey: Map<string, Map<Tree, Entry<Value>>>;
}
