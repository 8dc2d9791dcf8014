import { expect, test } from 'vitest';
import type { WindowEntity } from '../formats/entities.ts';
import { MAX_OPEN_REQUESTS, withSettled } from './settled-offsets.ts';

test('a full window takes no new range, but still takes what joins a range or the floor', () => {
  const settled = Array.from({ length: MAX_OPEN_REQUESTS }, (_, index) => [4 * index + 4, 4 * index + 4] as const);
  const full: WindowEntity = { type: 'window', partition: 0, floor: 0, settled };
  const after = (offset: number) => withSettled(full, { partition: 0, from: offset, offset });

  expect(after(6)).toBeUndefined();
  expect(after(5)?.settled[0]).toEqual([4, 5]);
  expect(after(0)?.floor).toBe(1);
});
