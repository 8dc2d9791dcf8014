import { expect, test } from 'vitest';
import { defaultReplicas, neededChanges, replicationWarning, settingsForNewTopic } from './topic-settings.ts';

test('topics get three replicas by default, or one on each broker', () => {
  expect([1, 2, 3, 9].map(defaultReplicas)).toEqual([1, 2, 3, 3]);
});

test.for([
  [1, '1'],
  [2, '1'],
  [3, '2'],
  [5, '3'],
] as const)('of %i replicas, %s must be in sync', ([replicas, value]) => {
  expect(settingsForNewTopic('ledger', replicas).preferred).toContainEqual({
    name: 'min.insync.replicas',
    value,
  });
});

const inSync = (value: string, inherited = false) => new Map([['min.insync.replicas', { value, inherited }]]);

test('warns about a topic with fewer replicas, or fewer in-sync replicas, than Berth would give it', () => {
  expect(replicationWarning(3, 3, inSync('2'))).toBeUndefined();
  expect(replicationWarning(3, 3, inSync('1'))).toMatch(/min.insync.replicas=1.*give it 2/);
  expect(replicationWarning(2, 3, inSync('2'))).toMatch(/has 2 replicas.*give it 3/);
});

test("raises a min.insync.replicas that is only the broker's default, and keeps one that is set on the topic", () => {
  expect(neededChanges(3, inSync('1', true))).toMatchObject([{ name: 'min.insync.replicas', value: '2' }]);
  expect(neededChanges(1, inSync('1', true))).toEqual([]);
  expect(neededChanges(3, inSync('1'))).toEqual([]);
});

test("neither warns about nor changes a setting that the server doesn't have, as Redpanda doesn't", () => {
  expect(replicationWarning(3, 3, new Map())).toBeUndefined();
  expect(neededChanges(3, new Map())).toEqual([]);
});
