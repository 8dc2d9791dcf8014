// What the tests of OpenStack's clients rely on, beyond Placement's own.
import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { startPlacementApi } from './placement-api.fixture.ts';

it("lists a consumer's allocations with the oldest provider first, whichever changed last", async () => {
  const { addProvider, allocate, ok, set } = await startPlacementApi();
  const uuids: string[] = [];
  for (const name of ['b', 'c', 'a']) uuids.push(await addProvider(name, { VCPU: 4 }));
  const consumer = randomUUID();
  await allocate(Object.fromEntries(uuids.map((uuid) => [uuid, { VCPU: 1 }])), consumer);
  await set(uuids[0] as string, 'traits', ['HW_CPU_X86_AVX']);
  expect(Object.keys((await ok('GET', `/allocations/${consumer}`)).allocations)).toEqual(uuids);
});

it.each(['aggregates', 'traits'])('tells a client to update its generation when it sets %s', async (what) => {
  const { addProvider, api } = await startPlacementApi();
  const path = `/resource_providers/${await addProvider('h1')}/${what}`;
  const { body } = await api('PUT', path, { [what]: [], resource_provider_generation: 99 });
  expect(body.errors).toMatchObject([{ status: 409, detail: expect.stringContaining('Please update the generation') }]);
});

it('takes a URL that names thousands of traits', async () => {
  const { ok } = await startPlacementApi();
  const names = Array.from({ length: 2000 }, (_, index) => `CUSTOM_SOME_LONG_TRAIT_${index}`);
  expect(await ok('GET', `/traits?name=in:${names},HW_CPU_X86_AVX`)).toEqual({ traits: ['HW_CPU_X86_AVX'] });
});

it('refuses the class __proto__, and keeps the inventory', async () => {
  const { addProvider, api, ok } = await startPlacementApi();
  const path = `/resource_providers/${await addProvider('h1', { VCPU: 4 })}/inventories`;
  const inventories = Object.fromEntries([['__proto__', { total: 1 }]]);
  expect((await api('PUT', path, { inventories, resource_provider_generation: 1 })).status).toBe(400);
  expect((await ok('GET', path)).inventories).toHaveProperty('VCPU');
});
