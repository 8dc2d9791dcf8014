export interface SortedIndexes {
  /** The indexes, by key and then by index. */
  readonly order: Int32Array;
  /** By key, and one more: where its indexes begin in `order`. */
  readonly starts: Int32Array;
  /** By index: its position among those with the same key. */
  readonly positions: Int32Array;
}

/** Sorts the indexes of a list of whole numbers, which are all below `keyCount`, in linear time. */
export function countingSort(keys: Int32Array | Uint32Array, keyCount: number): SortedIndexes {
  const [order, positions] = [new Int32Array(keys.length), new Int32Array(keys.length)];
  const starts = new Int32Array(keyCount + 1);
  for (let index = 0; index < keys.length; index++)
    positions[index] = (starts[(keys[index] as number) + 1] as number)++;
  for (let key = 0; key < keyCount; key++) (starts[key + 1] as number) += starts[key] as number;
  for (let index = 0; index < keys.length; index++)
    order[(starts[keys[index] as number] as number) + (positions[index] as number)] = index;
  return { order, starts, positions };
}
