import { Cluster } from '../../packages/transport/src/kafka/cluster/cluster.ts';
import { ConnectionPool } from '../../packages/transport/src/kafka/cluster/connection-pool.ts';
import type { Api, Request, Response } from '../../packages/transport/src/kafka/protocol/apis.ts';

/** Delivers every request, but drops every other response of each API, starting with the first. */
export class LossyCluster extends Cluster {
  readonly #pool = new LossyPool(this.logger, {});

  override newPool(): ConnectionPool {
    return this.#pool;
  }

  override close(): void {
    this.#pool.close();
    super.close();
  }
}

class LossyPool extends ConnectionPool {
  readonly #lastWasLost = new Set<Api>();

  override async send<Name extends Api>(address: string, api: Name, request: Request<Name>): Promise<Response<Name>> {
    const response = await super.send(address, api, request);
    if (this.#lastWasLost.delete(api)) return response;
    this.#lastWasLost.add(api);
    this.disconnect(address);
    throw new Error('the answer was lost');
  }
}
