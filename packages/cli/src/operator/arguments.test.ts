import { expect, test } from 'vitest';
import { formatAmount } from '../amounts.ts';
import { names, namesOrNone, seconds, sizeIn } from './arguments.ts';

test('a size is read in powers of 1024, however its unit is spelt', () => {
  const sizes = ['512M', '16G', '16gb', '16GiB', '16Gi', '1.5T', '0'];
  expect(sizes.map(sizeIn('MEMORY_MB'))).toEqual([512, 16_384, 16_384, 16_384, 16_384, 1_572_864, 0]);
  expect(['2048M', '2T'].map(sizeIn('DISK_GB'))).toEqual([2, 2048]);
});

test.for(['16', '-1G', 'G', '1e3G', '16K', '512M', '99999999999P'])('%s is no size of a disk', (text) => {
  expect(() => sizeIn('DISK_GB')(text)).toThrow(/It must/);
});

test('a size is written in its largest unit, and other classes as they are', () => {
  expect([1536, 512, 0].map((amount) => formatAmount('MEMORY_MB', amount))).toEqual(['1.5G', '512M', '0']);
  expect([formatAmount('DISK_GB', 2048), formatAmount('constructor', 2048)]).toEqual(['2T', '2048']);
});

test('times have units, and lists add up', () => {
  expect(['90', '90s', '1.5m', '2H', '1d'].map(seconds)).toEqual([90, 90, 90, 7200, 86_400]);
  expect(names('b, c,', names('a'))).toEqual(['a', 'b', 'c']);
});

test('a list is empty only where that means "none"', () => {
  for (const text of ['', ' , ']) expect(() => names(text)).toThrow('must not be empty');
  expect([namesOrNone(''), namesOrNone('a:b,c:d')]).toEqual([[], ['a:b', 'c:d']]);
});
