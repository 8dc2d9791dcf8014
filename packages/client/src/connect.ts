import { describeIssues } from '@berth/api';
import { object as objectSchema } from '@berth/api/fields';
import { BROKER_PATTERN, cellName, gatewayUrl, tokenText } from '@berth/base/addresses';
import { z } from 'zod';
import { Berth } from './berth.ts';
import { type CallLimits, CallRunner, callLimitFields } from './calls/call-runner.ts';
import { BerthError } from './calls/errors.ts';
import { httpTransport } from './http/http-client.ts';
import type { GatewayAddress, KafkaAddress } from './transport/transport.ts';

/** With `brokers`, messages and results go over Kafka, and only the reads need `url`. */
export type ConnectOptions = CallLimits & (GatewayAddress | (KafkaAddress & Partial<GatewayAddress>));

const connectOptions = objectSchema({
  ...callLimitFields,
  url: gatewayUrl,
  token: tokenText,
  ca: z.string().includes('-----BEGIN CERTIFICATE', 'must be the text of a PEM file, not its path'),
  brokers: z.array(z.string().regex(BROKER_PATTERN, 'must be HOST:PORT')).min(1),
  cell: cellName,
  tls: z.union([z.boolean(), objectSchema({ ca: z.string(), cert: z.string(), key: z.string() }).partial()]),
  sasl: z.union([
    objectSchema({ mechanism: z.literal('oauthbearer'), oauthBearerProvider: z.function() }),
    objectSchema({ mechanism: z.string(), username: z.string(), password: z.string() }),
  ]),
})
  .partial()
  .refine(({ url, brokers }) => url ?? brokers, 'give the url of a gateway, or the brokers of Kafka')
  .refine(({ url = '', ca }) => !ca || /^https:/i.test(url), 'ca is for a url that starts with https://');

/** With `brokers`, it resolves once Kafka is reachable. A gateway is not contacted until the first call. */
export async function connect(options: ConnectOptions): Promise<Berth> {
  const { error } = connectOptions.safeParse(options);
  if (error) throw new BerthError('invalid', describeIssues(error).message);
  if ('brokers' in options && options.brokers) {
    const { connectToKafka } = await import('./connect-to-log.ts');
    return connectToKafka(options);
  }
  const address = options as GatewayAddress;
  return new Berth(httpTransport(address), address, new CallRunner(options));
}
