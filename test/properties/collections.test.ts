import { Heap, Recency, SparingMap } from '@berth/collections';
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
  seat: number;
}

test('a heap holds what a plain array holds, each item above those that follow it', () => {
  const order = (a: Item, b: Item) => a.rank - b.rank || a.name - b.name;
  const property = fc.property(edits, (steps) => {
    const heap = new Heap<Item>((a, b) => order(a, b) < 0);
    const from = (item: Item): Item[] => [item, ...heap.below(item).flatMap(from)];
    let held: Item[] = [];
    for (const { name, rank } of steps) {
      const item = held.find((each) => each.name === name) ?? { name, rank: 0, seat: -1 };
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
      expect(held.filter((upper) => heap.below(upper).some((lower) => order(lower, upper) < 0))).toEqual([]);
    }
  });
  fc.assert(property, RUNS);
});

test('a recency list tells what was touched since any version, once each and newest first', () => {
  const property = fc.property(edits, (steps) => {
    const recency = new Recency<number>();
    let touches: Array<{ name: number; version: number }> = [];
    for (const { name, rank } of steps) {
      const before = recency.version;
      touches = touches.filter((touch) => touch.name !== name);
      if (rank === null) {
        recency.forget(name);
      } else {
        recency.touch(name);
        touches.unshift({ name, version: before + 1 });
      }
      for (const version of [0, before - (rank ?? 3), before, recency.version]) {
        const later = touches.filter((touch) => touch.version > version);
        expect(recency.since(version)).toEqual(later.map((touch) => touch.name));
      }
    }
  });
  fc.assert(property, RUNS);
});

test('a sparing map holds what a Map holds', () => {
  const property = fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(2))), (steps) => {
    const [sparing, plain] = [new SparingMap<number, object>(), new Map<number, object>()];
    for (const [step, [isSet, key]] of steps.entries()) {
      for (const map of [sparing, plain]) isSet ? map.set(key, { step }) : map.delete(key);
      const facts = (map) => [
        map.size,
        [...map.keys()],
        [...map.values()],
        [0, 1, 2].map((each) => map.get(each)),
      ];
      expect(facts(sparing)).toEqual(facts(plain));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
