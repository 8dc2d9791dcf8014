import { runAtOnce } from '@berth/base';
import { expect, test } from 'vitest';
import { entitiesOf } from './entities.fixture.ts';
import { partLoaderFor, partsOf } from './snapshot-parts.ts';
import { StateStore } from './state-store.ts';

test('a state that changes while its parts are taken is repaired by replaying those changes', () => {
  const [source, copy] = [new StateStore(), new StateStore()];
  const tail: Array<(state: StateStore) => void> = [];
  let serial = 0;
  const recordsOf = (index: number) => {
    const [workload, host] = [`w${index}`, `h${++serial % 700}`];
    const place = { claim: `c${serial}`, host, allocations: { [host]: { VCPU: 1 } }, claimedAt: serial };
    return [
      { type: 'workload', workload, id: 'i', arrival: serial, definition: { spec: `${serial}`.padEnd(2000) } },
      { type: 'instance', workload, instance: serial % 3, ...place, state: 'running' },
    ];
  };
  const workloads = Array.from({ length: 1000 }, (_, index) => recordsOf(index));
  for (const entity of workloads.flat()) source.put(entity);

  const load = partLoaderFor(copy);
  let parts = 0;
  for (const part of partsOf(source)) {
    runAtOnce(load(part));
    // Some that have been packed trade rows with some that haven't, and hosts' numbers pass to other hosts.
    const chosen = [0, 1, 2, 3].flatMap((step) => [4 * parts + step, 999 - 4 * parts - step]);
    const removed = chosen.flatMap((index) => workloads[index]);
    for (const index of chosen) workloads[index] = recordsOf(index);
    const added = chosen.flatMap((index) => workloads[index]);
    const change = (state: StateStore) => {
      for (const entity of removed) state.remove(entity);
      for (const entity of added) state.put(entity);
    };
    change(source);
    tail.push(change);
    parts += 1;
  }
  for (const change of tail) change(copy);

  expect(parts).toBeGreaterThan(4);
  const contentOf = (state: StateStore) => [
    entitiesOf(state),
    state.size,
    Array.from({ length: 700 }, (_, index) => state.fleet.provider(`h${index}`)?.used.get('VCPU')),
  ];
  expect(contentOf(copy)).toEqual(contentOf(source));
});
