import { VirtualClock } from '@berth/simulator';
import { MemoryView } from '@berth/view';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { FreshView } from './fresh-view.ts';

function start() {
  const clock = new VirtualClock();
  const view = new MemoryView();
  const context = {
    clock,
    random: Math.random,
    logger: pino({ level: 'silent' }),
    signal: new AbortController().signal,
  };
  const fresh = new FreshView(view, context);
  const show = (sequence: number, ledger = 'one', complete = true) =>
    view.reset({ generation: 'g', ledger, sequence, offset: sequence, complete });
  const read = async (): Promise<unknown> => {
    const outcome = fresh
      .read((each) => each.get('providers', []))
      .then(
        () => 'served',
        (error: Error) => error.message,
      );
    await clock.advance(5000);
    return outcome;
  };
  return { clock, fresh, show, read };
}

test('an answer waits until the view has its commit', async () => {
  const { clock, fresh, show } = start();
  await show(4);
  clock.after(1000, () => show(5).then(() => fresh.notifyWritten()));
  const before = clock.now();
  const waited = fresh.awaitCommit(5).then(() => clock.now() - before);
  await clock.advance(5000);
  expect(await waited).toBe(1000);
});

test('a view that lacks an answered commit is not served', async () => {
  const { fresh, show, read } = start();
  await show(4);
  void fresh.awaitCommit(5);
  expect(await read()).toMatch('behind');
});

test('a view that fell back in time is not served until it has caught up', async () => {
  const { clock, show, read } = start();
  await show(5);
  await read();
  await show(4);
  expect(await read()).toMatch('behind');
  clock.after(500, () => show(5));
  expect(await read()).toBe('served');
});

test("another ledger's sequence starts anew", async () => {
  const { show, read } = start();
  await show(500);
  await read();
  await show(1, 'two');
  expect(await read()).toBe('served');
});

test("another ledger's sequence starts anew for a gateway that has only answered writes", async () => {
  const { fresh, show, read } = start();
  await show(500);
  await fresh.awaitCommit(500);
  await show(1, 'two');
  expect(await read()).toBe('served');
});

test('a view that is being built is not served', async () => {
  const { show, read } = start();
  await show(5, 'one', false);
  expect(await read()).toMatch('being built');
});
