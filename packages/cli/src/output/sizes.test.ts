import { readSize } from '@berth/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAmount, withSizes } from './sizes.ts';

test('every size that is printed is read back as the same amount', () => {
  const amounts = fc.tuple(fc.nat(100_000), fc.nat(30)).map(([odd, shift]) => odd * 2 ** shift);
  const readsBack = fc.property(fc.constantFrom('MEMORY_MB', 'DISK_GB'), amounts, (name, amount) => {
    expect(readSize(name, formatAmount(name, amount))).toBe(amount);
  });
  fc.assert(readsBack, { seed: 1, numRuns: 500 });
});

test.each([
  ['h3 lacks 36864 MEMORY_MB, 250 GPU_MILLI and 2 VCPU', 'h3 lacks 36G memory, 0.25 GPUs and 2 VCPU'],
  ['it has 1024 DISK_GB, and 1536 in use', 'it has 1T disk, and 1.5T in use'],
  [
    '1000 more GPU_MILLI would pass the limit of tenant ml, which is 8000: it has 7500, counting 500 that wait to restart',
    '1 more GPU would pass the limit of tenant ml, which is 8: it has 7.5, counting 0.5 that wait to restart',
  ],
  [
    'ml has 4096 MEMORY_MB, above its limit of 2048; it has 2048',
    'ml has 4G memory, above its limit of 2G; it has 2048',
  ],
  ['h1 gives MEMORY_MB from 512 in steps of 1024', 'h1 gives memory from 512M in steps of 1G'],
  ['it has 2048 VCPU, and 4096 in use', 'it has 2048 VCPU, and 4096 in use'],
  ['2048 MEMORY_MB is free: it has 2048 VCPU, and 4096 in use', '2G memory is free: it has 2048 VCPU, and 4096 in use'],
  ['h2048 in use lacks 2048 MEMORY_MB in pool 4096 in use', 'h2048 in use lacks 2G memory in pool 4096 in use'],
  ['"2048 MEMORY_MB" and rack 1024 DISK_GB-2 stay', '"2048 MEMORY_MB" and rack 1024 DISK_GB-2 stay'],
  ['the quotas add up to 4096 DISK_GB, and the fleet has 512', 'the quotas add up to 4T disk, and the fleet has 512G'],
])("the cell's message %s is shown in the units of the flags", (message, shown) => {
  expect(withSizes(message)).toBe(shown);
});
