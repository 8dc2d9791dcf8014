import { ChangeTracker, Heap } from '@berth/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const RUNS = { seed: 1, numRuns: 300 };
const edits = fc.array(fc.record({ name: fc.nat(15), rank: fc.option(fc.nat(20), { freq: 3 }) }), {
  maxLength: 60,
  size: 'max',
});

interface Item {
  readonly name: number;
  rank: number;
  heapIndex: number;
}

test('a heap holds the same items as a plain array, and keeps the heap property', () => {
  const order = (a: Item, b: Item) => a.rank - b.rank || a.name - b.name;
  const property = fc.property(edits, (steps) => {
    const heap = new Heap<Item>((a, b) => order(a, b) < 0);
    const from = (item: Item): Item[] => [item, ...heap.childrenOf(item).flatMap(from)];
    let held: Item[] = [];
    for (const { name, rank } of steps) {
      const item = held.find((each) => each.name === name) ?? { name, rank: 0, heapIndex: -1 };
      held = held.filter((each) => each !== item);
      if (rank === null) {
        heap.remove(item);
      } else {
        item.rank = rank;
        heap.put(item);
        held.push(item);
      }
      const reached = heap.first ? from(heap.first) : [];
      expect(reached.sort(order).map((each) => each.name)).toEqual(held.sort(order).map((each) => each.name));
      expect(held.filter((upper) => heap.childrenOf(upper).some((lower) => order(lower, upper) < 0))).toEqual([]);
    }
  });
  fc.assert(property, RUNS);
});

test('a change tracker lists the items changed since any version, once each and newest first', () => {
  const property = fc.property(edits, (steps) => {
    const tracker = new ChangeTracker<{ name: number }>();
    const items = new Map(steps.map(({ name }) => [name, { name }]));
    let touches: Array<{ name: number; version: number }> = [];
    for (const { name, rank } of steps) {
      const before = tracker.version;
      touches = touches.filter((touch) => touch.name !== name);
      if (rank === null) {
        tracker.delete(items.get(name));
      } else {
        tracker.touch(items.get(name));
        touches.unshift({ name, version: before + 1 });
      }
      for (const version of [0, before - (rank ?? 3), before, tracker.version]) {
        const later = touches.filter((touch) => touch.version > version);
        expect(tracker.changedSince(version)).toEqual(later.map((touch) => items.get(touch.name)));
      }
    }
  });
  fc.assert(property, RUNS);
});
