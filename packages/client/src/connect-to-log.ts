// This file is imported on demand, so that a client that only uses HTTP never loads the Kafka driver.
import { randomUUID } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { Result } from '@berth/api';
import { type Context, FatalError, systemClock } from '@berth/base';
import { DEFAULT_CELL } from '@berth/base/addresses';
import { KafkaLog, type Log } from '@berth/transport';
import { pino } from 'pino';
import { Berth } from './berth.ts';
import { type CallLimits, CallRunner } from './calls/call-runner.ts';
import { BerthError, NoAnswer } from './calls/errors.ts';
import { LogClient } from './log/log-client.ts';
import { tailResults } from './log/results.ts';
import type { GatewayAddress, KafkaAddress, Transport } from './transport/transport.ts';

type Options = CallLimits & Partial<GatewayAddress>;

const logger = pino({ enabled: false });

export function connectToKafka(options: KafkaAddress & Options): Promise<Berth> {
  const { brokers, cell = DEFAULT_CELL, tls, sasl } = options;
  const log = new KafkaLog({
    brokers,
    cell,
    sasl,
    tls: tls ? { current: createSecureContext(tls === true ? {} : tls) } : undefined,
    requiredTopics: ['results'],
    logger,
  });
  return connectToLog(log, options);
}

/** Like `connect`, but on the caller's log. It resolves once the log is reachable. Closing the client closes the log. */
export async function connectToLog(log: Log, options: Options = {}): Promise<Berth> {
  const { url, token, ca } = options;
  const calls = new CallRunner(options);
  const context: Context = { clock: systemClock, random: Math.random, logger, signal: calls.closed };
  const attempt = (): Promise<void> =>
    log.connect().catch((error: Error) => Promise.reject(connectionError(error, log)));
  await calls.run({ attempt, repeatable: true }).catch(async (error: Error) => {
    await log.close();
    throw error;
  });
  const client = new LogClient({ log, newId: randomUUID }, context);
  const running = client.run().catch((error: Error) => calls.close(connectionError(error, log)));
  const transport: Transport = {
    send: async (message, signal) => (await client.sendTogether([message], signal))[0] as Result,
    results: (signal) => tailResults(log, { ...context, signal }),
    close: () => running.then(() => log.close()),
  };
  return new Berth(transport, url === undefined ? undefined : { url, token, ca }, calls);
}

function connectionError(error: Error, log: Log): BerthError {
  if (error instanceof FatalError) return new BerthError('unusable', error.message);
  return new NoAnswer('unavailable', `can't reach ${log.name}: ${error.message}`, { unsent: true });
}
