import { withLogClient } from '@berth/client';
import { MemoryLog } from '@berth/log';
import { runTogether, systemClock } from '@berth/runtime';
import { MemoryView } from '@berth/view';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Metrics } from './metrics.ts';
import { measuredPlacementState } from './placement-state.ts';
import { measuredScheduler } from './scheduler.ts';

const PATIENCE = { timeout: 30_000 };

/** placement-state and a scheduler, on a log that the test can take away. */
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
      poll: (...asked) => (outage.isOn ? Promise.reject(new Error('away')) : reader.poll(...asked)),
      close: () => reader.close(),
    };
  };
  const options = { log, view, idleMs: 20 };
  const running = runTogether(context, [
    (inner) => measuredPlacementState(options, metrics, inner).run(),
    (inner) => measuredScheduler(options, metrics, inner).run(),
  ]);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await expect.poll(() => metrics.unready, PATIENCE).toEqual([]);
  const send = (...messages) =>
    withLogClient({ log, newId: () => 'id' }, context, (client) => client.sendTogether(messages));
  const valuesOf = async (name: string) => (await metrics.registry.getSingleMetric(name).get()).values;
  return { log, view, metrics, outage, send, valuesOf };
}

test('no service is ready while the log is away, and a scrape does not wait for it', async () => {
  const { log, metrics, outage, valuesOf } = await startCell();
  outage.isOn = true;
  await expect.poll(() => metrics.unready, PATIENCE).toEqual(['placement-state', 'scheduler']);
  const ends = vi.spyOn(log, 'ends').mockReturnValue(new Promise(() => {}));
  expect(await valuesOf('berth_lag_records')).toEqual([]);
  ends.mockRestore();
  outage.isOn = false;
  await expect.poll(() => metrics.unready, PATIENCE).toEqual([]);
});

test('the view grows stale while it is away, and not while the cell is idle', async () => {
  const { view, valuesOf } = await startCell();
  const staleness = async () => (await valuesOf('berth_view_stale_seconds'))[0].value;
  const head = vi.spyOn(view, 'head').mockRejectedValue(new Error('away'));
  await expect.poll(staleness, PATIENCE).toBeGreaterThan(0.5);
  head.mockRestore();
  await expect.poll(staleness, PATIENCE).toBeLessThan(0.5);
});

test('only the commonest classes become labels', async () => {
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
