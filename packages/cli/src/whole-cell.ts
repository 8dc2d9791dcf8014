import type { Plugins } from '@berth/plugins';
import { Bell, type Context, runTogether } from '@berth/runtime';
import { type Backend, closeBackend } from './backend.ts';
import type { Address } from './gateway-access.ts';
import { measuredGateway } from './metrics/gateway.ts';
import { Metrics } from './metrics/metrics.ts';
import { measuredPlacementState } from './metrics/placement-state.ts';
import { measuredScheduler } from './metrics/scheduler.ts';
import { named } from './process-context.ts';

/** The others start moments after the gateway says `ready`, so a probe gives them this long. */
const PROBE_PATIENCE_MS = 3000;
const PROBE_RECHECK_MS = 50;

/** Something more to run beside the services, given the gateway's address. The cell stops if it ends. */
export type Companion = (url: string, context: Context) => Promise<unknown>;

/** Runs every service in this process, then closes the backend. The gateway is first, so any `ready` means it serves. */
export async function runWholeCell(
  backend: Backend,
  address: Address,
  plugins: Plugins,
  companions: readonly Companion[],
  context: Context,
): Promise<void> {
  const served = new Bell(context.clock);
  let url = '';
  const onReady = (own: string): void => {
    url = own;
    served.ring();
  };
  const metrics = new Metrics();
  const unready = (): Promise<string[]> => stillUnready(metrics, context);
  const options = { ...backend, plugins };
  const followers: Companion[] = [
    (_, inner) => measuredPlacementState(options, metrics, named('placement-state', inner)).run(),
    (_, inner) => measuredScheduler(options, metrics, named('scheduler', inner)).run(),
    ...companions,
  ];
  await runTogether(context, [
    (inner) =>
      measuredGateway(
        { ...backend, ...address, plugins, onReady, unready },
        metrics,
        named('gateway', inner),
      ).run(),
    ...followers.map((follower) => async (inner: Context) => {
      await served.until(() => url !== '', inner.signal);
      await follower(url, inner);
    }),
  ]).finally(() => closeBackend(backend));
}

async function stillUnready(metrics: Metrics, { clock, signal }: Context): Promise<string[]> {
  for (let waited = 0; waited < PROBE_PATIENCE_MS && metrics.unready.length > 0; waited += PROBE_RECHECK_MS)
    await new Bell(clock).wait(signal, PROBE_RECHECK_MS);
  return metrics.unready;
}
