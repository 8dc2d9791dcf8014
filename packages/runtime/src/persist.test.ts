import { pino } from 'pino';
import { describe, expect, it, vi } from 'vitest';
import type { Clock } from './clock.ts';
import { FatalError, persist } from './persist.ts';

/** Every delay passes at once. */
function surroundings() {
  const entries: unknown[] = [];
  const stop = new AbortController();
  const clock: Clock = {
    now: () => 0,
    after(_, callback) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    },
  };
  const logger = pino({}, { write: (line) => void entries.push(JSON.parse(line)) });
  return { entries, stop, context: { clock, logger, random: () => 0, signal: stop.signal } };
}

describe('persist', () => {
  it('outlasts a TypeError, and logs its stack', async () => {
    const { context, entries } = surroundings();
    const attempt = vi.fn().mockRejectedValueOnce(new TypeError('torn answer')).mockResolvedValue('done');
    expect(await persist('Kafka', attempt, context)).toBe('done');
    expect(entries).toMatchObject([{ msg: 'waiting for Kafka', err: { stack: expect.any(String) } }]);
  });

  it('logs a cause that repeats once, and a new cause at once', async () => {
    const { context, entries } = surroundings();
    const causes = ['refused', 'refused', 'refused', 'fenced'];
    const attempt = async (): Promise<void> => {
      const cause = causes.shift();
      if (cause) throw new Error(cause);
    };
    await persist('Kafka', attempt, context);
    expect(entries).toMatchObject([{ cause: 'refused' }, { cause: 'fenced' }]);
  });

  it('gives up at a FatalError', async () => {
    const attempt = () => Promise.reject(new FatalError('no access'));
    await expect(persist('Kafka', attempt, surroundings().context)).rejects.toThrow('no access');
  });

  it('gives up when it is told to stop', async () => {
    const { context, stop } = surroundings();
    const waiting = persist('Kafka', () => Promise.reject(new Error('away')), context);
    stop.abort(new Error('stopping'));
    await expect(waiting).rejects.toThrow('stopping');
  });
});
