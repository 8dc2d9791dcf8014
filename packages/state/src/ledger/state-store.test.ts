import { canonicalJson } from '@berth/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entityKey, parseEntityKey } from '../formats/keys.ts';
import { providersOf } from '../model/occupants.ts';
import { StateStore } from './state-store.ts';

const NAMES = ['a', '7', '__proto__', 'say "a", \\ 😀'];
const name = fc.constantFrom(...NAMES);
const place = fc.tuple(name, fc.integer({ min: 1, max: 3 }), fc.nat(2 ** 31)).map(([host, VCPU, serial]) => ({
  claim: `c${serial * 2 ** 20}`,
  host,
  allocations: { [host]: { VCPU }, ...(VCPU > 1 && { pool: { DISK_GB: 5 } }) },
  claimedAt: serial + 0.5,
}));
const spec = fc.nat(3000).map((length) => ({ text: 'é'.repeat(length), serial: 2n ** 60n }));
const record = (type: string, fields: object) => fc.record({ type: fc.constant(type), ...fields });
const entity = fc.oneof(
  fc
    .tuple(
      name,
      fc.nat(2),
      place,
      fc.option(place, { nil: undefined, freq: 2 }),
      fc.constantFrom('starting', 'running'),
    )
    .map(([workload, instance, own, move, state]) => ({ type: 'instance', workload, instance, ...own, move, state })),
  record('workload', {
    workload: name,
    id: name,
    arrival: fc.nat(),
    definition: fc.record({ spec }, { requiredKeys: [] }),
  }),
  record('wait', {
    workload: name,
    instances: fc.constantFrom([0, 1], [2]),
    reason: fc.constant({ code: 'preempted' }),
  }),
  record('condition', { provider: name, down: fc.constant(true) }),
  record('load', { provider: name, ioOps: fc.nat(3) }),
  record('capabilities', { provider: name, source: fc.option(name), capabilities: fc.constant(['a:b']) }),
  record('membership', { aggregate: name, provider: name }),
  record('receipts', { sequence: fc.nat(2), time: fc.constant(0), receipts: fc.constant(['0123456789abcdef@1']) }),
);
const sorted = (entities: Iterable<unknown>) => Array.from(entities, canonicalJson).sort();

test('the state holds the same entities as a map by key, and lists each instance on the providers that it uses', () => {
  const property = fc.property(fc.array(fc.tuple(entity, fc.nat(2)), { size: 'max', maxLength: 150 }), (steps) => {
    const [state, plain] = [new StateStore(), new Map()];
    for (const [each, action] of steps) {
      const key = entityKey(each);
      if (action > 0) state.put(each, action === 1);
      else state.remove(parseEntityKey(key));
      if (action > 0) plain.set(key, each);
      else plain.delete(key);
      expect(canonicalJson(state.get(parseEntityKey(key)))).toBe(canonicalJson(plain.get(key)));
    }
    expect(state.size).toBe(plain.size);
    expect(sorted([...plain.keys()].map((key) => state.get(parseEntityKey(key))))).toEqual(sorted(plain.values()));
    const instances = [...plain.values()].filter(({ type }) => type === 'instance');
    for (const provider of [...NAMES, 'pool']) {
      const users = instances.filter((each) => [each, each.move ?? each].some((end) => providersOf(end).has(provider)));
      expect(sorted(state.fleet.provider(provider)?.instances ?? [])).toEqual(sorted(users));
    }
    for (const key of plain.keys()) state.remove(parseEntityKey(key));
    expect([state.size, ...NAMES.map((each) => state.fleet.provider(each))]).toEqual([
      0,
      ...NAMES.map(() => undefined),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('an instance is one object however it is found, until it changes', () => {
  const state = new StateStore();
  const instance = { type: 'instance', workload: 'w', instance: 0, ...fc.sample(place, { seed: 1 })[0] };
  state.put({ type: 'workload', workload: 'w', id: 'i', arrival: 1, definition: {} });
  state.put({ ...instance, state: 'starting' }, false);
  const [found] = state.fleet.provider(instance.host).instances;
  expect(state.fleet.workload('w').instances.get(0)).toBe(found);
  expect(state.fleet.isCounted(found)).toBe(true);
  state.put({ ...instance, state: 'running' });
  expect(state.fleet.isCounted(found)).toBe(false);
});
