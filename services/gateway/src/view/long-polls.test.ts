import { VirtualClock } from '@berth/base';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { LongPolls } from './long-polls.ts';

function start() {
  const clock = new VirtualClock();
  const { signal } = new AbortController();
  return new LongPolls({ clock, random: Math.random, logger: pino({ level: 'silent' }), signal });
}

test('a notification during a read causes another read', async () => {
  const polls = start();
  const changed = vi.fn(async () => true);
  changed.mockImplementationOnce(async () => {
    polls.notify(['h1']);
    return false;
  });
  await polls.wait('h1', changed, new AbortController().signal);
  expect(changed).toHaveBeenCalledTimes(2);
});

test('the number of polls is limited, and a caller that disconnects frees its slot', async () => {
  const polls = start();
  const wait = (changed: boolean, { signal } = new AbortController()) => polls.wait('h1', async () => changed, signal);
  const caller = new AbortController();
  const leaving = wait(false, caller);
  for (let count = 1; count < 10_000; count++) void wait(false);
  await expect(wait(true)).rejects.toMatchObject({ status: 503 });
  caller.abort();
  await leaving;
  await expect(wait(true)).resolves.toBeUndefined();
});
