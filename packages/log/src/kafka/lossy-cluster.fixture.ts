import { Channel } from './channel.ts';
import { Cluster } from './cluster.ts';
import type { Api, Request, Response } from './protocol.ts';

/** Its channels deliver every request, but lose every other answer of each kind, starting with the first. */
export class LossyCluster extends Cluster {
  readonly #channel = new LossyChannel(this.logger, {});

  override channel(): Channel {
    return this.#channel;
  }

  override close(): void {
    this.#channel.close();
    super.close();
  }
}

class LossyChannel extends Channel {
  readonly #lastWasLost = new Set<Api>();

  override async send<Name extends Api>(
    address: string,
    api: Name,
    request: Request<Name>,
  ): Promise<Response<Name>> {
    const response = await super.send(address, api, request);
    if (this.#lastWasLost.delete(api)) return response;
    this.#lastWasLost.add(api);
    this.disconnect(address);
    throw new Error('the answer was lost');
  }
}
