import assert from 'node:assert';

/** Adds to a counter that can never be negative, and drops it at zero. */
export function addToCount<Key>(counts: Map<Key, number>, key: Key, amount: number): void {
  const count = (counts.get(key) ?? 0) + amount;
  if (!(count >= 0)) assert.fail(`the count of ${String(key)} would be ${count}`);
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}
