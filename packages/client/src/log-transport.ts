import { randomUUID } from 'node:crypto';
import type { Result } from '@berth/contracts';
import type { Log } from '@berth/log';
import { type Context, FatalError, systemClock } from '@berth/runtime';
import { pino } from 'pino';
import type { Calls } from './calls.ts';
import { BerthError, NoAnswer } from './errors.ts';
import { LogClient } from './log-client.ts';
import { tailResults } from './results.ts';
import type { Transport } from './transport.ts';

/** Takes the log over, and resolves once it is within reach. */
export async function logTransport(log: Log, calls: Calls): Promise<Transport> {
  const logger = pino({ enabled: false });
  const context: Context = { clock: systemClock, random: Math.random, logger, signal: calls.closed };
  const attempt = (): Promise<void> =>
    log.connect().catch((error: Error) => Promise.reject(failureOf(error, log)));
  await calls.make({ attempt, repeatable: true }).catch(async (error: Error) => {
    await log.close();
    throw error;
  });
  const client = new LogClient({ log, newId: randomUUID }, context);
  const running = client.run().catch((error: Error) => calls.close(failureOf(error, log)));
  return {
    send: async (message, signal) => (await client.sendTogether([message], signal))[0] as Result,
    results: (signal) => tailResults(log, { ...context, signal }),
    close: () => running.then(() => log.close()),
  };
}

function failureOf(error: Error, log: Log): BerthError {
  if (error instanceof FatalError) return new BerthError('unusable', error.message);
  return new NoAnswer('unavailable', `can't reach ${log.name}: ${error.message}`, { unsent: true });
}
