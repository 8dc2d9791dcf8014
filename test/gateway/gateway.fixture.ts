import type { Context } from '@berth/base';
import type { Tokens } from '@berth/base/service';
import { startVirtualCluster } from '@berth/simulator';
import { onTestFinished } from 'vitest';
import { Gateway, type GatewayOptions } from '../../services/gateway/src/gateway.ts';

export const host = (provider: string): object => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU: 8 },
});
export const boot = (workload: string, spec?: unknown): object => ({
  type: 'boot',
  workload,
  resources: { VCPU: 1 },
  spec,
});

/**
 * Starts a gateway on a real port in front of a virtual cluster. Its timeouts expire only when the test advances the
 * clock.
 */
export async function startGateway(tokens?: Tokens, more: Partial<GatewayOptions> = {}) {
  const cluster = await startVirtualCluster();
  const stop = new AbortController();
  const context: Context = { ...cluster.context, signal: stop.signal };
  const options: GatewayOptions = {
    log: cluster.log,
    view: cluster.view,
    host: '127.0.0.1',
    port: 0,
    tokens,
    ...more,
  };
  let running: Promise<void> | undefined;
  const [url, placementUrl] = await new Promise<[string, string | undefined]>((resolve, reject) => {
    const onReady: GatewayOptions['onReady'] = (...urls) => resolve(urls);
    running = new Gateway({ ...options, onReady }, context).run().catch(reject);
  });
  const close = async (): Promise<void> => {
    stop.abort();
    await running;
  };
  onTestFinished(() => close().then(() => cluster.stop()));

  async function call(path: string, init?: RequestInit) {
    const response = await fetch(url + path, init);
    return { status: response.status, body: JSON.parse(await response.text()) };
  }
  const post = (body: unknown) => call('/v1/messages', { method: 'POST', body: JSON.stringify(body) });
  return { cluster, context, options, url, placementUrl, close, call, post };
}
