import { expect, test } from 'vitest';
import { defaultReplicas, frailty, layoutOf } from './topic-settings.ts';

test('topics get three replicas by default, or one on each broker', () => {
  expect([1, 2, 3, 9].map(defaultReplicas)).toEqual([1, 2, 3, 3]);
});

test.for([
  [1, '1'],
  [2, '1'],
  [3, '2'],
  [5, '3'],
] as const)('of %i replicas, %s must be in sync', ([replicas, value]) => {
  expect(layoutOf('ledger', 8, replicas).configEntries).toContainEqual({
    name: 'min.insync.replicas',
    value,
  });
});

test('a topic is frail with fewer replicas, or fewer in sync, than Berth would give it', () => {
  const inSync = (count: string) => new Map([['min.insync.replicas', count]]);
  expect(frailty(3, 3, inSync('2'))).toBeUndefined();
  expect(frailty(3, 3, inSync('1'))).toContain('give it 3 and 2');
  expect(frailty(2, 3, inSync('2'))).toContain('has 2 replicas');
});
