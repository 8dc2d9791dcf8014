// The agent's side of the gateway. It doesn't use Kafka, since only a gateway has the whole list of assignments.
import { randomUUID } from 'node:crypto';
import { type Context, retryForever } from '@berth/base';
import { gatewayAddressOf } from '@berth/base/gateway-address';
import { pemPaths, watchFiles } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { HttpClient } from '@berth/client/http';
import { type Berth, connect, localMachineIdentity } from '@berth/client/library';
import { clientPublisher, type Publish } from '@berth/compute-reporter';
import type { HostConnection } from './loop/host-loop.ts';

/** A heartbeat that gets no answer is sent again after its interval, or after this if that is shorter. */
const MIN_HEARTBEAT_TIMEOUT_MS = 5000;
const REPEAT_WARNING_MS = 60_000;

export interface Gateway {
  readonly publish: Publish;
  readonly client: () => Berth;
  readonly connectionFor: (host: string, machineId: string | undefined) => HostConnection;
}

export async function openGateway(
  settings: Settings,
  url: string | undefined,
  heartbeatSeconds: number,
  context: Context,
): Promise<Gateway> {
  const timeoutMs = Math.max(heartbeatSeconds * 1000, MIN_HEARTBEAT_TIMEOUT_MS);
  const open = async (): Promise<{ berth: Berth; publish: Publish }> => {
    const address = gatewayAddressOf(settings, url);
    const publish = clientPublisher(new HttpClient({ ...address, newId: randomUUID, timeoutMs }, context), context);
    return { berth: await connect({ ...address, retries: 0 }), publish };
  };
  const clients = await watchFiles(pemPaths(settings, 'caFile'), open, context);
  let { berth } = clients.current;
  clients.onChange((next) => {
    void berth.close();
    berth = next.berth;
  });
  const ownId = settings.get('machineId') ?? (await localMachineIdentity()).machineId;
  return {
    publish: (reports, providers) => clients.current.publish(reports, providers),
    client: () => berth,
    connectionFor: (host, machineId = ownId) => connectionOf(() => berth, host, machineId),
  };
}

function connectionOf(client: () => Berth, host: string, machineId: string | undefined): HostConnection {
  return {
    async *assignments({ clock, logger, signal }) {
      let warned = { cause: '', at: 0 };
      const onWait = ({ message: cause }: Error): void => {
        if (cause === warned.cause && clock.now() - warned.at < REPEAT_WARNING_MS) return;
        warned = { cause, at: clock.now() };
        logger.warn({ cause }, 'waiting for the assignments');
      };
      // The iteration also ends when the client is replaced.
      while (!signal.aborted)
        yield* client().assignments(host, { machineId: machineId ?? null, mayHaveWork: true, signal, onWait });
    },
    async report(report, context) {
      const { signal, logger } = context;
      const send = (): ReturnType<Berth['report']> =>
        client().report({ ...report, provider: host, machineId }, { signal });
      const { reason } = await retryForever('the cell', send, context);
      if (reason) logger.warn({ cause: reason.message }, 'a report was not accepted');
    },
    shares: (pool, { signal }) => client().shares(pool, { signal }),
  };
}
