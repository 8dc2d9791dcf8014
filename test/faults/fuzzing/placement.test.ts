import { importPlacement, PlacementError } from '@berth/openstack';
import { expect, test } from 'vitest';
import { MockPlacement, TOKEN } from '../../../packages/openstack/src/import/mock-placement.fixture.ts';
import { Rng } from '../../harness/rng.ts';
import { corrupt, mutate } from './mutate.ts';

test('an import with one mutated response succeeds, or fails with a short message', async () => {
  const rng = new Rng(1);
  const placement = new MockPlacement(
    [
      { uuid: 'a', inventories: { VCPU: { total: 8 } }, traits: ['HW_CPU_X86_AVX2'], aggregates: ['9'] },
      { uuid: 'b', parent: 'a', inventories: { VGPU: { total: 1 } } },
    ],
    [{ uuid: 'c', holds: { a: { VCPU: 1 }, b: { VGPU: 1 } } }],
  );
  const options = { url: await placement.listen(), token: TOKEN };
  await importPlacement(options);
  const paths = [...placement.paths];
  const donors = paths.map((path) => placement.bodyOf(path));
  const outcomes = new Set<string>();
  for (let round = 0; round < 100; round++) {
    const target = rng.pick(paths);
    const text = JSON.stringify(mutate(placement.bodyOf(target), donors, rng));
    const body = rng.chance(0.1) ? corrupt(text, rng) : text;
    placement.intercept = (path, response) => path === target && response.end(body);
    await importPlacement(options).then(
      () => outcomes.add('imported'),
      (error) => {
        expect(error, `${target} ${body}`).toBeInstanceOf(PlacementError);
        expect(error.message).toMatch(/^.{4,1500}$/s);
        expect(error.message).not.toContain(TOKEN);
        outcomes.add('refused');
      },
    );
  }
  expect(outcomes.size).toBe(2);
});
