import { expect, test } from 'vitest';
import { entityKey } from '../formats/entities.ts';
import { StateStore } from './state-store.ts';

const instanceOf = (workload, host) => ({
  type: 'instance',
  workload,
  instance: 0,
  claim: 'c1',
  host,
  allocations: { [host]: { VCPU: 1 }, pool: { DISK_GB: 5 } },
  claimedAt: 0,
  state: 'running',
});

test.for(['a', '__proto__', 'say "a", \\ 😀'])('an entity is found by its key, under the name %s', (name) => {
  const state = new StateStore();
  const entitiesOf = () => [
    instanceOf(name, name),
    { type: 'workload', workload: name, id: 'i', arrival: 1, definition: { resources: { VCPU: 1 } } },
    { type: 'condition', provider: name, down: true },
  ];
  for (const [index, entity] of entitiesOf().entries()) {
    state.set(entityKey(entity), entity);
    expect(JSON.stringify(state.entities.get(entityKey(entity)))).toBe(JSON.stringify(entitiesOf()[index]));
  }
  expect([...state.entities.values()]).toEqual(entitiesOf().reverse());

  for (const key of entitiesOf().map(entityKey)) {
    state.set(key, undefined);
    expect(state.entities.get(key)).toBeUndefined();
  }
  expect([...state.entities.values()]).toEqual([]);
});
