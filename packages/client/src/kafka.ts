// Loaded only for a caller who names brokers, so that the others never load the driver.
import { createSecureContext } from 'node:tls';
import { KafkaLog, type Log } from '@berth/log';
import { pino } from 'pino';
import { DEFAULT_CELL, type KafkaAddress } from './addresses.ts';

export function kafkaLog({ brokers, cell = DEFAULT_CELL, tls, sasl }: KafkaAddress): Log {
  return new KafkaLog({
    brokers,
    cell,
    sasl,
    tls: tls ? createSecureContext(tls === true ? {} : tls) : undefined,
    needs: ['results'],
    logger: pino({ enabled: false }),
  });
}
