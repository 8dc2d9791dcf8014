import { expect, test } from 'vitest';
import { times } from '../testing/fleet.fixture.ts';
import { HALF_LIFE_BOOTS, MAX_SAMPLED_FLAVORS, RequestMix } from './request-mix.ts';

function shareOf(mix: RequestMix, isWanted: (cores: number) => boolean): number {
  return mix
    .sample()
    .filter(({ needs }) => isWanted(needs.totals.get('VCPU') ?? 0))
    .reduce((sum, { share }) => sum + share, 0);
}

test("a flavor's share is proportional to its number of instances", () => {
  const mix = new RequestMix();
  mix.add({ resources: { VCPU: 1 } }, 3);
  mix.add({ resources: { VCPU: 2 } }, 1);
  expect(shareOf(mix, (cores) => cores === 1)).toBeCloseTo(3 / 4, 3);
});

test('requests that differ only in host lists or priority have the same flavor', () => {
  const mix = new RequestMix();
  mix.add({ resources: { VCPU: 1 }, hosts: { only: ['h1'] } }, 1);
  mix.add({ resources: { VCPU: 1 }, priority: 5 }, 1);
  expect(mix.sample()).toMatchObject([{ share: 1, needs: { onlyHosts: undefined } }]);
});

test("a request's weight halves after one half-life", () => {
  const mix = new RequestMix();
  for (const VCPU of [1, 2]) times(HALF_LIFE_BOOTS, () => mix.add({ resources: { VCPU } }, 1));
  expect(shareOf(mix, (cores) => cores === 1)).toBeCloseTo(1 / 3, 6);
});

test('a long tail of flavors is sampled within the size limit and keeps its total share', () => {
  const mix = new RequestMix();
  times(500, (index) => {
    mix.add({ resources: { VCPU: 1 } }, 1);
    mix.add({ resources: { VCPU: 2 + index } }, 1);
  });
  expect(mix.sample().length).toBeLessThanOrEqual(MAX_SAMPLED_FLAVORS);
  expect(shareOf(mix, (cores) => cores > 1)).toBeCloseTo(1 / 2, 1);
});

test('many new flavors evict the oldest flavors regardless of weight', () => {
  const mix = new RequestMix();
  mix.add({ resources: { VCPU: 1 } }, 1_000_000);
  times(2000, (index) => mix.add({ resources: { VCPU: 2 + index } }, 1));
  expect(shareOf(mix, (cores) => cores === 1)).toBe(0);
});

test('a request with a very long definition is not recorded', () => {
  const mix = new RequestMix();
  mix.add({ resources: Object.fromEntries(times(1000, (index) => [`CLASS_${index}`, 1])) }, 1);
  expect(mix.sample()).toEqual([]);
});
