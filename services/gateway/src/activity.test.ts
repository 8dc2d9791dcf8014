import { activityDocument } from '@berth/contracts';
import { expect, test } from 'vitest';
import { Activity } from './activity.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

function activityAt(now: number) {
  const clock = { time: now, now: () => clock.time };
  return { clock, activity: new Activity(clock) };
}

test('it counts the results of every caller, and dry runs apart', async () => {
  const { cluster, call, post } = await startGateway();
  await post([host('h1'), boot('web'), { ...boot('try'), dryRun: true }]);
  const large = { ...boot('large'), resources: { VCPU: 99 } };
  await cluster.log.append([{ topic: 'requests', key: 'large', value: JSON.stringify(large) }]);
  await cluster.advance(10);
  const { points } = activityDocument.parse((await call('/v1/activity')).body);
  expect(points).toMatchObject([
    { placed: 1, refused: 1, waiting: 0, released: 0, other: 2, medianMs: 0 },
    { placed: 0, refused: 0, other: 0 },
  ]);
  expect(points[1]).not.toHaveProperty('medianMs');
});

test('a request is timed from its arrival to its first result', () => {
  const { clock, activity } = activityAt(0);
  const records = Array.from({ length: 10 }, (_, offset) => ({ offset }));
  activity.noteRequests([{ topic: 'requests', partition: 3, records }]);
  for (const { offset } of records) {
    clock.time += 10;
    activity.noteResult({ status: 'waiting', position: `requests:3:${offset}` });
  }
  clock.time = 4999;
  activity.noteResult({ status: 'placed' });
  expect(activity.document.points).toEqual([]);
  clock.time = 5000;
  expect(activity.document.points).toMatchObject([{ waiting: 10, placed: 1, medianMs: 50, slowMs: 100 }]);
});

test('it keeps a quarter of an hour, however far the clock jumps', () => {
  const { clock, activity } = activityAt(0);
  activity.noteResult({ status: 'placed' });
  clock.time = Date.parse('2030-01-01T00:15:00Z');
  const { points } = activity.document;
  expect(points).toHaveLength(180);
  expect(points[0]).toMatchObject({ time: '2030-01-01T00:00:00.000Z', placed: 0 });
});
