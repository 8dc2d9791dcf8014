import { randomUUID } from 'node:crypto';
import { runUntilFirstExit, systemClock } from '@berth/base';
import { Metrics } from '@berth/base/service';
import { withLogClient } from '@berth/client';
import { placementStateWithMetrics } from '@berth/placement-state/metrics';
import { schedulerWithMetrics } from '@berth/scheduler/metrics';
import { MemoryLog, MemoryView } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';

const POLL_OPTIONS = { timeout: 30_000 };

/** Starts placement-state and a scheduler on a log whose outages the test controls. */
async function startCell() {
  const stop = new AbortController();
  const context = {
    clock: systemClock,
    random: Math.random,
    logger: pino({ enabled: false }),
    signal: stop.signal,
  };
  const [log, view, metrics] = [new MemoryLog({ clock: systemClock }), new MemoryView(), new Metrics()];
  const outage = { isOn: false };
  const newReader = log.reader.bind(log);
  log.reader = () => {
    const reader = newReader();
    return {
      poll: (...args) => (outage.isOn ? Promise.reject(new Error('away')) : reader.poll(...args)),
      close: () => reader.close(),
    };
  };
  const options = { log, view, idleMs: 20 };
  const running = runUntilFirstExit(context, [
    (inner) => placementStateWithMetrics(options, metrics, inner).run(),
    (inner) => schedulerWithMetrics(options, metrics, inner).run(),
  ]);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await expect.poll(() => metrics.unreadyServices, POLL_OPTIONS).toEqual([]);
  const send = (...messages) =>
    withLogClient({ log, newId: randomUUID }, context, (client) => client.sendTogether(messages));
  const valuesOf = async (name: string) => (await metrics.registry.getSingleMetric(name).get()).values;
  return { log, view, metrics, outage, send, valuesOf };
}

test('no service is ready during a log outage, and a scrape does not wait for the log', async () => {
  const { log, metrics, outage, valuesOf } = await startCell();
  outage.isOn = true;
  await expect.poll(() => metrics.unreadyServices, POLL_OPTIONS).toEqual(['placement-state', 'scheduler']);
  const ends = vi.spyOn(log, 'endOffsets').mockReturnValue(new Promise(() => {}));
  expect(await valuesOf('berth_lag_records')).toEqual([]);
  ends.mockRestore();
  outage.isOn = false;
  await expect.poll(() => metrics.unreadyServices, POLL_OPTIONS).toEqual([]);
});

test('view staleness grows during a view outage, but not while the cell is idle', async () => {
  const { view, valuesOf } = await startCell();
  const staleness = async () => (await valuesOf('berth_view_stale_seconds'))[0].value;
  const head = vi.spyOn(view, 'head').mockRejectedValue(new Error('away'));
  await expect.poll(staleness, POLL_OPTIONS).toBeGreaterThan(0.5);
  head.mockRestore();
  await expect.poll(staleness, POLL_OPTIONS).toBeLessThan(0.5);
});

test('only the most common resource classes become labels', async () => {
  const { send, valuesOf } = await startCell();
  const host = (number) => ({
    type: 'provider.inventory',
    provider: `h${number}`,
    inventory: { VCPU: 1, [`RARE_${number}`]: 9 },
  });
  await send(...Array.from({ length: 100 }, (_, number) => host(number)));
  const classes = await valuesOf('berth_resource_capacity');
  expect(classes).toHaveLength(50);
  expect(classes).toContainEqual({ labels: { class: 'VCPU' }, value: 100 });
});

test('tenants that are set have their use, quota, limit, borrowing and waiting by class', async () => {
  const { send, valuesOf } = await startCell();
  const boot = (workload: string, tenant: string, more: object) => ({ type: 'boot', workload, tenant, ...more });
  await send({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 8 } });
  await send({ type: 'tenant.set', tenant: 'm"l', quota: { VCPU: 2 }, limit: { VCPU: 6 } });
  await send(
    boot('runs', 'm"l', { resources: { VCPU: 5 } }),
    boot('unset', 'other', { resources: { VCPU: 1 } }),
    boot('waits', 'm"l', { resources: { VCPU: 4, INVENTED: 1 }, wait: true }),
    boot('later', 'other', { resources: { VCPU: 1 }, startAt: '2100-01-01T00:00:00Z', durationSeconds: 60 }),
  );
  for (const [name, value] of Object.entries({ used: 5, quota: 2, limit: 6, borrowed: 3, waiting: 4 }))
    expect(await valuesOf(`berth_tenant_${name}`), name).toEqual([{ labels: { tenant: 'm"l', class: 'VCPU' }, value }]);
  for (const name of ['waiting', 'booked'])
    expect(await valuesOf(`berth_${name}_instances`)).toMatchObject([{ value: 1 }]);
});

test('the tenants past the bound on series are counted instead', async () => {
  const { send, valuesOf } = await startCell();
  const quota = Object.fromEntries(Array.from({ length: 20 }, (_, number) => [`CLASS_${number}`, 1]));
  await send(...Array.from({ length: 103 }, (_, number) => ({ type: 'tenant.set', tenant: `t${number}`, quota })));
  expect(await valuesOf('berth_tenant_quota')).toHaveLength(2000);
  expect(await valuesOf('berth_tenants_omitted')).toMatchObject([{ value: 3 }]);
});
