import { runUntilFirstExit, VirtualClock } from '@berth/base';
import { PlacementState } from '@berth/placement-state';
import { Scheduler } from '@berth/scheduler';
import { seededRandom } from '@berth/simulator';
import { MAX_OPEN_REQUESTS } from '@berth/state';
import { MemoryLog, MemoryView } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';

test('two schedulers keep the order through a backlog that is longer than they read ahead', async () => {
  const clock = new VirtualClock();
  const options = { log: new MemoryLog({ clock, partitions: 2 }), view: new MemoryView() };
  const random = seededRandom(1);
  const workloads = Array.from({ length: MAX_OPEN_REQUESTS }, (_, index) => `w${index}`);
  const send = (topic, key: string, message: object) =>
    options.log.append([{ topic, key, value: JSON.stringify(message) }]);
  await send('reports', 'h1', { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: workloads.length } });
  const boot = { type: 'boot', resources: { VCPU: 1 } };
  for (const fields of [boot, { type: 'release' }, boot]) {
    for (const workload of workloads) await send('requests', String(random()), { ...fields, workload });
    await clock.advance(1);
  }

  const stop = new AbortController();
  const context = { clock, random, logger: pino({ level: 'silent' }), signal: stop.signal };
  const tasks = [PlacementState, Scheduler, Scheduler].map((Service) => (inner) => new Service(options, inner).run());
  const running = runUntilFirstExit(context, tasks);
  onTestFinished(async () => {
    stop.abort();
    await Promise.all([running, clock.advance(1000)]);
  });
  await clock.advance(5000);

  const records = await Promise.all([0, 1].map((partition) => readToEnd(options.log, at('results', 0, partition))));
  const statuses = new Map(workloads.map((workload) => [workload, '']));
  for (const { workload, status } of records.flat().map(({ value }) => JSON.parse(String(value))))
    statuses.set(workload, `${statuses.get(workload)} ${status}`);
  expect(new Set(statuses.values())).toEqual(new Set([' placed released placed']));
});
