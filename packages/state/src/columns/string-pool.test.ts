import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StringPool } from './string-pool.ts';
import { NONE } from './table.ts';

test('a pool keeps each string for as long as it has references, while its tables grow and its blocks are reused', () => {
  const text = fc
    .tuple(fc.nat(300), fc.constantFrom(0, 1, 9, 200, 30_000))
    .map(([n, length]) => `${'ü'.repeat(length)}${n}`);
  const property = fc.property(fc.array(fc.tuple(text, fc.boolean()), { size: 'max', maxLength: 1500 }), (steps) => {
    const [pool, references] = [new StringPool(), new Map<string, number>()];
    for (const [each, isRelease] of steps) {
      const count = references.get(each) ?? 0;
      if (isRelease && count > 0) expect(pool.release(pool.find(each))).toBe(count === 1);
      else pool.add(each);
      references.set(each, isRelease && count > 0 ? count - 1 : count + 1);
    }
    for (const [each, count] of references) {
      const id = pool.find(each);
      expect(id !== NONE && pool.text(id) === each).toBe(count > 0);
    }
    expect(pool.size).toBe([...references.values()].filter(Boolean).length);
  });
  fc.assert(property, { seed: 1, numRuns: 8 });
});
