import { Cluster } from '../../packages/transport/src/kafka/cluster/cluster.ts';
import { ConnectionPool } from '../../packages/transport/src/kafka/cluster/connection-pool.ts';
import type { Api, Request, Response } from '../../packages/transport/src/kafka/protocol/apis.ts';

/** The settings that MSK Serverless lets a topic have, of those that Berth asks for. */
const ALLOWED = ['cleanup.policy', 'max.message.bytes', 'message.timestamp.type'];

/** Has a real broker refuse to create a topic with any other setting, by misspelling that setting. */
export class ManagedCluster extends Cluster {
  override newPool(): ConnectionPool {
    return new RestrictedPool(this.logger, {});
  }
}

class RestrictedPool extends ConnectionPool {
  override send<Name extends Api>(
    address: string,
    api: Name,
    request: Request<Name>,
    waitMs?: number,
  ): Promise<Response<Name>> {
    if (api !== 'CreateTopics') return super.send(address, api, request, waitMs);
    const topics = (request as Request<'CreateTopics'>).topics.map((topic) => ({
      ...topic,
      configEntries: topic.configEntries?.map(({ name, value }) => ({
        name: ALLOWED.includes(name) ? name : `no.${name}`,
        value,
      })),
    }));
    return super.send(address, api, { ...request, topics }, waitMs);
  }
}
