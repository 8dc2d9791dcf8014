import { describeIssues, objectSchema } from '@berth/contracts';
import { z } from 'zod';
import {
  BROKER,
  cellName,
  type GatewayAddress,
  gatewayUrl,
  type KafkaAddress,
  tokenText,
} from './addresses.ts';
import { Berth } from './berth.ts';
import { Calls, type Patience, patienceFields } from './calls.ts';
import { BerthError } from './errors.ts';
import { httpTransport } from './http-transport.ts';

/** With `brokers`, messages and results go over Kafka, and only the reads need `url`. */
export type ConnectOptions = Patience & (GatewayAddress | (KafkaAddress & Partial<GatewayAddress>));

const connectOptions = objectSchema({
  ...patienceFields,
  url: gatewayUrl,
  token: tokenText,
  brokers: z.array(z.string().regex(BROKER, 'must be HOST:PORT')).min(1),
  cell: cellName,
  tls: z.union([z.boolean(), objectSchema({ ca: z.string(), cert: z.string(), key: z.string() }).partial()]),
  sasl: objectSchema({ mechanism: z.string(), username: z.string(), password: z.string() }),
})
  .partial()
  .refine(({ url, brokers }) => url ?? brokers, 'give the url of a gateway, or the brokers of Kafka');

/** On Kafka it resolves once the brokers are within reach. A gateway is first asked at the first call. */
export async function connect(options: ConnectOptions): Promise<Berth> {
  const { error } = connectOptions.safeParse(options);
  if (error) throw new BerthError('invalid', describeIssues(error).message);
  if ('brokers' in options && options.brokers) {
    const { connectToKafka } = await import('./connect-to-log.ts');
    return connectToKafka(options);
  }
  const address = options as GatewayAddress;
  return new Berth(httpTransport(address), address, new Calls(options));
}
