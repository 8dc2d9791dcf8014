import { expect, test } from 'vitest';
import { defaultReplicas, replicationWarning, topicConfigOf } from './topic-settings.ts';

test('topics get three replicas by default, or one on each broker', () => {
  expect([1, 2, 3, 9].map(defaultReplicas)).toEqual([1, 2, 3, 3]);
});

test.for([
  [1, '1'],
  [2, '1'],
  [3, '2'],
  [5, '3'],
] as const)('of %i replicas, %s must be in sync', ([replicas, value]) => {
  expect(topicConfigOf('ledger', 8, replicas).configEntries).toContainEqual({
    name: 'min.insync.replicas',
    value,
  });
});

test('warns about a topic with fewer replicas, or fewer in-sync replicas, than Berth would give it', () => {
  const inSync = (count: string) => new Map([['min.insync.replicas', count]]);
  expect(replicationWarning(3, 3, inSync('2'))).toBeUndefined();
  expect(replicationWarning(3, 3, inSync('1'))).toContain('give it 3 and 2');
  expect(replicationWarning(2, 3, inSync('2'))).toContain('has 2 replicas');
});
