// Loaded only for a caller who names brokers, so that the others never load the driver.
import { createSecureContext } from 'node:tls';
import { KafkaLog, type Log } from '@berth/log';
import { pino } from 'pino';
import { DEFAULT_CELL, type GatewayAddress, type KafkaAddress } from './addresses.ts';
import { Berth } from './berth.ts';
import { Calls, type Patience } from './calls.ts';
import { logTransport } from './log-transport.ts';

type Options = Patience & Partial<GatewayAddress>;

export function connectToKafka(options: KafkaAddress & Options): Promise<Berth> {
  const { brokers, cell = DEFAULT_CELL, tls, sasl } = options;
  const log = new KafkaLog({
    brokers,
    cell,
    sasl,
    tls: tls ? createSecureContext(tls === true ? {} : tls) : undefined,
    needs: ['results'],
    logger: pino({ enabled: false }),
  });
  return connectToLog(log, options);
}

/** Like `connect`, on a log that the caller has made. Closing the client closes the log. */
export async function connectToLog(log: Log, options: Options = {}): Promise<Berth> {
  const { url, token } = options;
  const calls = new Calls(options);
  return new Berth(await logTransport(log, calls), url === undefined ? undefined : { url, token }, calls);
}
