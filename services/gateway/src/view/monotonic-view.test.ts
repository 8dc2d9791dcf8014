import { VirtualClock } from '@berth/base';
import { MemoryView } from '@berth/transport';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { MonotonicView } from './monotonic-view.ts';

function start() {
  const clock = new VirtualClock();
  const view = new MemoryView();
  const context = {
    clock,
    random: Math.random,
    logger: pino({ level: 'silent' }),
    signal: new AbortController().signal,
  };
  const monotonic = new MonotonicView(view, context);
  const setHead = (sequence: number, ledger = 'one', complete = true) =>
    view.reset({ generation: 'g', ledger, sequence, offset: sequence, complete });
  const read = async (): Promise<unknown> => {
    const outcome = monotonic
      .read((each) => each.get('providers', []))
      .then(
        () => 'served',
        (error: Error) => error.message,
      );
    await clock.advance(5000);
    return outcome;
  };
  return { clock, monotonic, setHead, read };
}

test('a response waits until the view has its commit', async () => {
  const { clock, monotonic, setHead } = start();
  await setHead(4);
  clock.after(1000, () => setHead(5).then(() => monotonic.notifyWritten()));
  const before = clock.now();
  const waited = monotonic.awaitCommit(5).then(() => clock.now() - before);
  await clock.advance(5000);
  expect(await waited).toBe(1000);
});

test('a view that lacks a commit whose result was returned is not served', async () => {
  const { monotonic, setHead, read } = start();
  await setHead(4);
  void monotonic.awaitCommit(5);
  expect(await read()).toMatch('behind');
});

test('a view that went back to an older commit is not served until it has caught up', async () => {
  const { clock, setHead, read } = start();
  await setHead(5);
  await read();
  await setHead(4);
  expect(await read()).toMatch('behind');
  clock.after(500, () => setHead(5));
  expect(await read()).toBe('served');
});

test('a new ledger resets the required sequence', async () => {
  const { setHead, read } = start();
  await setHead(500);
  await read();
  await setHead(1, 'two');
  expect(await read()).toBe('served');
});

test('a new ledger resets the required sequence on a gateway that has served only writes', async () => {
  const { monotonic, setHead, read } = start();
  await setHead(500);
  await monotonic.awaitCommit(500);
  await setHead(1, 'two');
  expect(await read()).toBe('served');
});

test('a view that is being built is not served', async () => {
  const { setHead, read } = start();
  await setHead(5, 'one', false);
  expect(await read()).toMatch('being built');
});
