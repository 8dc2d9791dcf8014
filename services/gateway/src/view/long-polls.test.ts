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
