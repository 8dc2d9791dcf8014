import { MemoryLog } from '@berth/log';
import { VirtualClock } from '@berth/simulator';
import { MemoryView } from '@berth/view';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PlacementState } from './placement-state.ts';

test('one that is elected behind a hanging transaction is not ready, and says why', async () => {
  const [clock, stop, logged] = [new VirtualClock(), new AbortController(), [] as string[]];
  const logger = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const log = new MemoryLog({ clock });
  vi.spyOn(log, 'ends').mockResolvedValue([5]);
  const context = { clock, random: () => 0.5, logger, signal: stop.signal };
  const state = new PlacementState({ log, view: new MemoryView() }, context);
  const running = state.run();
  onTestFinished(() => {
    stop.abort();
    return running;
  });

  await clock.advance(31_000);

  expect(logged).toEqual([expect.stringContaining('hanging transaction')]);
  expect(state.ready).toBe(false);
});
