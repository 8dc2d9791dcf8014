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
    withLogClient({ log, newId: () => 'id' }, context, (client) => client.sendTogether(messages));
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
