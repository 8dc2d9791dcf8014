import { expect, test } from 'vitest';
import { checkMetadataPatch, readMetadata } from './aggregate.ts';

const read = (metadata) => ({ rules: readMetadata(metadata), ...checkMetadataPatch(metadata, {}) });

test.for([0, 3, ' 3 ', '3.0'])('%j is a valid limit', (value) => {
  const { rules, warnings } = read({ max_instances_per_host: value });
  expect([rules.maxInstances, warnings]).toEqual([Number(value), []]);
});

test.for([-1, 1.5, '', ' ', '0x10', '3,4', 'Infinity', true])(
  '%j is not a valid limit, and gives a warning',
  (value) => {
    const { rules, warnings } = read({ max_io_ops_per_host: value });
    expect([rules.maxIoOps, warnings.length]).toEqual([undefined, 1]);
  },
);

test.for([0, -2, '1e999', 'NaN', '1,5', true])('%j is not a valid ratio, and gives a warning', (value) => {
  const { rules, warnings } = read({ disk_allocation_ratio: value });
  expect([rules.ratios.size, warnings.length]).toEqual([0, 1]);
});

test('a key that is nearly a known one gives a warning, and any other key does not', () => {
  expect(read({ max_instance_per_host: 1, owner: 'ops' }).warnings).toEqual([
    'max_instance_per_host is kept, but means nothing to Berth (did you mean max_instances_per_host?)',
  ]);
});

test('a long run of digits that is not a number is rejected without backtracking', () => {
  const { rules, warnings } = read({ cpu_allocation_ratio: `${'1'.repeat(1_000_000)}x` });
  expect([rules.ratios.size, warnings.length]).toEqual([0, 1]);
});
