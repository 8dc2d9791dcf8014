import { expect, test } from 'vitest';
import { formatAmount } from '../output/sizes.ts';
import { parseNames, parseNamesOrNone, parseSeconds, sizeParserFor } from './arguments.ts';

test('a size is parsed in powers of 1024, however its unit is spelt', () => {
  const sizes = ['512M', '16G', '16gb', '16GiB', '16Gi', '1.5T', '0'];
  expect(sizes.map(sizeParserFor('MEMORY_MB'))).toEqual([512, 16_384, 16_384, 16_384, 16_384, 1_572_864, 0]);
  expect(['2048M', '2T'].map(sizeParserFor('DISK_GB'))).toEqual([2, 2048]);
});

test.for(['16', '-1G', 'G', '1e3G', '16K', '512M', '99999999999P'])('%s is rejected as a disk size', (text) => {
  expect(() => sizeParserFor('DISK_GB')(text)).toThrow(/It must/);
});

test('a size is formatted in its largest unit, and other classes as plain numbers', () => {
  expect([1536, 512, 0].map((amount) => formatAmount('MEMORY_MB', amount))).toEqual(['1.5G', '512M', '0']);
  expect([formatAmount('DISK_GB', 2048), formatAmount('constructor', 2048)]).toEqual(['2T', '2048']);
});

test('durations take units, and repeated lists accumulate', () => {
  expect(['90', '90s', '1.5m', '2H', '1d'].map(parseSeconds)).toEqual([90, 90, 90, 7200, 86_400]);
  expect(parseNames('b, c,', parseNames('a'))).toEqual(['a', 'b', 'c']);
});

test('the parts of a duration add up, and each needs its unit', () => {
  expect(['1h30m', '1w 1d'].map(parseSeconds)).toEqual([5400, 691_200]);
  for (const text of ['1h30', 'h', '-1h', '']) expect(() => parseSeconds(text), text).toThrow('It must');
});

test('an empty list is accepted only by flags for which it means "none"', () => {
  for (const text of ['', ' , ']) expect(() => parseNames(text)).toThrow('must not be empty');
  expect([parseNamesOrNone(''), parseNamesOrNone('a:b,c:d')]).toEqual([[], ['a:b', 'c:d']]);
});
