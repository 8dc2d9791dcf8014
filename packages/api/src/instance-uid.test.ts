import { expect, test } from 'vitest';
import { instanceUid } from './instance-uid.ts';

const WEB = { workload: 'web', id: 'boot-1', instance: 0 };

test('a uid is the same in every release', () => {
  expect(instanceUid(WEB)).toBe('e5891b92-36f8-8a11-acfa-a5fdc2e4eb47');
});

test('every part of the identity changes the uid', () => {
  const changes = [{}, { tenant: 'a' }, { tenant: 'b' }, { workload: 'db' }, { id: 'boot-2' }, { instance: 1 }];
  expect(new Set(changes.map((change) => instanceUid({ ...WEB, ...change }))).size).toBe(changes.length);
});
