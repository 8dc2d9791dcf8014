import { activityDocument } from '@berth/api';
import { expect, test } from 'vitest';
import { ActivityRecorder } from '../../services/gateway/src/events/activity.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

function activityAt(now: number) {
  const clock = { time: now, now: () => clock.time };
  return { clock, activity: new ActivityRecorder(clock) };
}

test('activity counts every caller\'s results, and counts dry runs as "other"', async () => {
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
  activity.recordRequests([{ topic: 'requests', partition: 3, records }]);
  for (const { offset } of records) {
    clock.time += 10;
    activity.recordResult({ status: 'waiting', position: `requests:3:${offset}` });
  }
  clock.time = 4999;
  activity.recordResult({ status: 'placed' });
  expect(activity.document.points).toEqual([]);
  clock.time = 5000;
  expect(activity.document.points).toMatchObject([{ waiting: 10, placed: 1, medianMs: 50, slowMs: 100 }]);
});

test('activity keeps 15 minutes, however far the clock jumps', () => {
  const { clock, activity } = activityAt(0);
  activity.recordResult({ status: 'placed' });
  clock.time = Date.parse('2030-01-01T00:15:00Z');
  const { points } = activity.document;
  expect(points).toHaveLength(180);
  expect(points[0]).toMatchObject({ time: '2030-01-01T00:00:00.000Z', placed: 0 });
});
