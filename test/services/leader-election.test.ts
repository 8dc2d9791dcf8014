import { VirtualClock } from '@berth/base';
import { MemoryLog, MemoryView } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PlacementState } from '../../services/placement-state/src/placement-state.ts';

function newCell() {
  const [clock, logged] = [new VirtualClock(), [] as string[]];
  const logger = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const [log, view] = [new MemoryLog({ clock }), new MemoryView()];
  const spies = { join: vi.spyOn(log, 'joinGroup'), writer: vi.spyOn(log, 'writer') };
  function start() {
    const stop = new AbortController();
    const service = new PlacementState({ log, view }, { clock, random: () => 0.5, logger, signal: stop.signal });
    const running = service.run();
    const end = () => {
      stop.abort();
      return running;
    };
    onTestFinished(end);
    return { service, end };
  }
  async function report(provider) {
    const value = JSON.stringify({ type: 'provider.inventory', provider, inventory: { VCPU: 8 } });
    await log.append([{ topic: 'reports', key: provider, value }]);
    await clock.advance(100);
  }
  const dropFirstMember = () => spies.join.mock.results[0].value.leave();
  const firstWriter = () => spies.writer.mock.results[0].value;
  return { clock, log, logged, start, report, dropFirstMember, firstWriter };
}

const hostsOf = ({ stats }) => [...stats.state.fleet.hosts.keys()];

test('a leader that is blocked by a hanging transaction is not ready, and logs why', async () => {
  const { clock, log, logged, start } = newCell();
  vi.spyOn(log, 'endOffsets').mockResolvedValueOnce([0]).mockResolvedValue([5]);
  const { service } = start();

  await clock.advance(31_000);

  expect(logged).toEqual([expect.stringContaining('hanging transaction')]);
  expect(service.ready).toBe(false);
});

test('a leader that loses an election keeps its state, and applies what its successor committed', async () => {
  const { clock, start, report, dropFirstMember } = newCell();
  const { service } = start();
  await report('h1');
  const { state } = service.stats;
  const successor = start();
  await clock.advance(100);

  await dropFirstMember();
  await clock.advance(100);
  await report('h2');
  expect(service.stats).toBeUndefined();
  await successor.end();
  await report('h3');

  expect(service.stats.state).toBe(state);
  expect(hostsOf(service)).toEqual(['h1', 'h2', 'h3']);
});

test('a leader that loses an election while a commit fails loads its state again', async () => {
  const { clock, start, report, dropFirstMember, firstWriter } = newCell();
  const { service } = start();
  await report('h1');
  const { state } = service.stats;
  vi.spyOn(await firstWriter(), 'commit').mockImplementation(async () => {
    await dropFirstMember();
    await new Promise((resolve) => clock.after(10, resolve));
    throw new Error('timed out');
  });

  await report('h2');
  await clock.advance(1000);

  expect(service.stats.state).not.toBe(state);
  expect(hostsOf(service)).toEqual(['h1', 'h2']);
});
