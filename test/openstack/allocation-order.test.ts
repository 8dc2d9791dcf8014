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
