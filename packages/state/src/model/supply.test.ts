import { expect, test } from 'vitest';
import { supplyOf } from './supply.ts';

test.for([
  [100, 0, 1.15, 115],
  [100, 0, 0.29, 29],
  [64, 2, 4, 248],
  [3, 0, 0.5, 1],
  [1e7, 0, 1e-7, 1],
  [0, 0, 1e308, 0],
  [2 ** 53 - 1, 0, 1.5, 2 ** 53 - 1],
] as const)('(%d - %d) at a ratio of %d has a capacity of %d', ([total, reserved, ratio, capacity]) => {
  expect(supplyOf({ total, reserved }, ratio, true).capacity).toBe(capacity);
});
