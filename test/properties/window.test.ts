import { isSettled, type WindowEntity, withSettled } from '@berth/state';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const OFFSETS = [...Array(40).keys()];
const sources = fc.array(fc.record({ from: fc.nat(30), gap: fc.constantFrom(0, 0, 0, 1, 4) }), {
  maxLength: 40,
  size: 'max',
});

/** The canonical (shortest) window for a set of offsets. */
function windowOf(settled: ReadonlySet<number>): WindowEntity {
  const endOfRun = (first: number) => OFFSETS.findIndex((offset) => offset >= first && !settled.has(offset));
  const firsts = OFFSETS.filter((offset) => offset > 0 && settled.has(offset) && !settled.has(offset - 1));
  return {
    type: 'window',
    partition: 0,
    floor: endOfRun(0),
    settled: firsts.map((first) => [first, endOfRun(first) - 1]),
  };
}

test('a window holds the same offsets as a plain set, in canonical form', () => {
  const property = fc.property(sources, (steps) => {
    const settled = new Set<number>();
    let window: WindowEntity | undefined = windowOf(settled);
    for (const { from, gap } of steps) {
      window &&= withSettled(window, { partition: 0, from, offset: from + gap });
      for (let offset = from; offset <= from + gap; offset++) settled.add(offset);
      expect(window).toEqual(windowOf(settled));
    }
    expect(OFFSETS.filter((offset) => window && isSettled(window, offset))).toEqual(
      OFFSETS.filter((offset) => settled.has(offset)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
