import { expect, test } from 'vitest';
import { several } from '../fleet.fixture.ts';
import { HALF_LIFE_BOOTS, Mix, MOST_SAMPLED_SHAPES } from './mix.ts';

function shareOf(mix: Mix, isWanted: (cores: number) => boolean): number {
  return mix
    .sample()
    .filter(({ needs }) => isWanted(needs.totals.get('VCPU') ?? 0))
    .reduce((sum, { share }) => sum + share, 0);
}

test('shares go by instances', () => {
  const mix = new Mix();
  mix.add({ resources: { VCPU: 1 } }, 3);
  mix.add({ resources: { VCPU: 2 } }, 1);
  expect(shareOf(mix, (cores) => cores === 1)).toBeCloseTo(3 / 4, 3);
});

test('requests that differ only in host lists or priority are one shape', () => {
  const mix = new Mix();
  mix.add({ resources: { VCPU: 1 }, hosts: { only: ['h1'] } }, 1);
  mix.add({ resources: { VCPU: 1 }, priority: 5 }, 1);
  expect(mix.sample()).toMatchObject([{ share: 1, needs: { onlyHosts: undefined } }]);
});

test('requests count half as much after a half-life', () => {
  const mix = new Mix();
  for (const VCPU of [1, 2]) several(HALF_LIFE_BOOTS, () => mix.add({ resources: { VCPU } }, 1));
  expect(shareOf(mix, (cores) => cores === 1)).toBeCloseTo(1 / 3, 6);
});

test('a long tail is sampled within the bound, and keeps its share', () => {
  const mix = new Mix();
  several(500, (index) => {
    mix.add({ resources: { VCPU: 1 } }, 1);
    mix.add({ resources: { VCPU: 2 + index } }, 1);
  });
  expect(mix.sample().length).toBeLessThanOrEqual(MOST_SAMPLED_SHAPES);
  expect(shareOf(mix, (cores) => cores > 1)).toBeCloseTo(1 / 2, 1);
});

test('under a flood of new shapes, the oldest are forgotten whatever their weight', () => {
  const mix = new Mix();
  mix.add({ resources: { VCPU: 1 } }, 1_000_000);
  several(2000, (index) => mix.add({ resources: { VCPU: 2 + index } }, 1));
  expect(shareOf(mix, (cores) => cores === 1)).toBe(0);
});

test('a request of enormous length is not kept', () => {
  const mix = new Mix();
  mix.add({ resources: Object.fromEntries(several(1000, (index) => [`CLASS_${index}`, 1])) }, 1);
  expect(mix.sample()).toEqual([]);
});
