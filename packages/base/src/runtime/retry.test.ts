import { AssertionError } from 'node:assert';
import { pino } from 'pino';
import { describe, expect, it, vi } from 'vitest';
import type { Clock } from './context.ts';
import { FatalError, retryForever } from './retry.ts';

/** Returns a context in which every delay ends immediately. */
function setUp() {
  const entries: unknown[] = [];
  const stop = new AbortController();
  const clock: Clock = {
    now: () => 0,
    during: (work) => work,
    after(_, callback) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    },
  };
  const logger = pino({}, { write: (line) => void entries.push(JSON.parse(line)) });
  return { entries, stop, context: { clock, logger, random: () => 0, signal: stop.signal } };
}

describe('retryForever', () => {
  it('retries after a TypeError, and logs its stack', async () => {
    const { context, entries } = setUp();
    const attempt = vi.fn().mockRejectedValueOnce(new TypeError('torn answer')).mockResolvedValue('done');
    expect(await retryForever('Kafka', attempt, context)).toBe('done');
    expect(entries).toMatchObject([{ msg: 'waiting for Kafka', err: { stack: expect.any(String) } }]);
  });

  it('logs the stack of a failed assertion too', async () => {
    const { context, entries } = setUp();
    const attempt = vi
      .fn()
      .mockRejectedValueOnce(new AssertionError({ message: 'usage' }))
      .mockResolvedValue('done');
    await retryForever('the ledger', attempt, context);
    expect(entries).toMatchObject([{ cause: 'usage', err: { stack: expect.any(String) } }]);
  });

  it('logs a repeated cause only once, and a new cause immediately', async () => {
    const { context, entries } = setUp();
    const causes = ['refused', 'refused', 'refused', 'fenced'];
    const attempt = async (): Promise<void> => {
      const cause = causes.shift();
      if (cause) throw new Error(cause);
    };
    await retryForever('Kafka', attempt, context);
    expect(entries).toMatchObject([{ cause: 'refused' }, { cause: 'fenced' }]);
  });

  it('gives up at a FatalError', async () => {
    const attempt = () => Promise.reject(new FatalError('no access'));
    await expect(retryForever('Kafka', attempt, setUp().context)).rejects.toThrow('no access');
  });

  it('gives up when the signal aborts', async () => {
    const { context, stop } = setUp();
    const waiting = retryForever('Kafka', () => Promise.reject(new Error('away')), context);
    stop.abort(new Error('stopping'));
    await expect(waiting).rejects.toThrow('stopping');
  });
});
