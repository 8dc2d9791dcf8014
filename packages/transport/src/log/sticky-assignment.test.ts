import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignSticky } from './sticky-assignment.ts';

it('gives every partition to one member, evenly, and takes none from a member that gains one', () => {
  const assignments = fc.array(fc.uniqueArray(fc.nat(20)), { minLength: 1, maxLength: 9 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 16 }), assignments, (count, held) => {
      const shares = assignSticky(count, held);
      const sizes = shares.map(({ length }) => length);
      expect(shares.flat().sort((one, other) => one - other)).toEqual([...Array(count).keys()]);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      expect(assignSticky(count, shares)).toEqual(shares);
      const afterLeaving = assignSticky(count, shares.slice(1));
      expect(afterLeaving).toEqual(shares.slice(1).map((share) => expect.arrayContaining(share)));
    }),
  );
});

it('moves only the partitions that a new member gets', () => {
  const held = [
    [0, 1, 2, 3],
    [4, 5, 6, 7],
  ];
  expect(assignSticky(8, [[], ...held])).toEqual([
    [3, 7],
    [0, 1, 2],
    [4, 5, 6],
  ]);
});

it('gives a partition that two members held to the earlier member', () => {
  expect(assignSticky(1, [[], [0], [0]])).toEqual([[], [0], []]);
});
