import { addAbortSignal } from 'node:stream';
import kafkajs, { type Admin, type SASLOptions } from 'kafkajs';
import type { Cluster } from '../cluster/cluster.ts';
import { CONNECT_TIMEOUT_MS, openSocket, RESPONSE_TIMEOUT_MS } from '../cluster/connection.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';

type CallAdmin = <T>(call: (admin: Admin) => Promise<T>) => Promise<T>;

/**
 * Returns a function that runs a call on kafkajs's admin client, whose sockets close with the pool. Retries are the
 * pool's, because kafkajs's own can't be cancelled.
 */
export function adminClient(cluster: Cluster, pool: ConnectionPool, brokers: string[]): CallAdmin {
  const { tls, sasl } = cluster.credentials;
  const admin = new kafkajs.Kafka({
    brokers,
    clientId: 'berth',
    sasl: sasl && ({ ...sasl } as SASLOptions),
    socketFactory: ({ host, port, onConnect }) =>
      addAbortSignal(pool.closed, openSocket(host, port, tls)).once(tls ? 'secureConnect' : 'connect', onConnect),
    connectionTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: 2 * RESPONSE_TIMEOUT_MS,
    retry: { retries: 0 },
    logLevel: kafkajs.logLevel.NOTHING,
  }).admin();
  return (call) =>
    cluster.retry(pool, async () => {
      try {
        await admin.connect();
        return await call(admin);
      } catch (error) {
        // kafkajs wraps a retriable error in one that says that no retries are left.
        throw (error as Error).cause ?? error;
      }
    });
}
