import { Gateway } from '@berth/gateway';
import { PlacementState } from '@berth/placement-state';
import type { Plugins } from '@berth/plugins';
import { Bell, type Context, runTogether } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { Registry } from 'prom-client';
import { type Backend, closeBackend } from './backend.ts';
import type { Address } from './gateway-access.ts';
import { named } from './process-context.ts';
import { solverMetrics } from './solver-metrics.ts';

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
  const metrics = new Registry();
  const options = { ...backend, plugins, onSolved: solverMetrics(metrics) };
  const followers: Companion[] = [
    (_, inner) => new PlacementState(options, named('placement-state', inner)).run(),
    (_, inner) => new Scheduler(options, named('scheduler', inner)).run(),
    ...companions,
  ];
  await runTogether(context, [
    (inner) =>
      new Gateway({ ...backend, ...address, plugins, metrics, onReady }, named('gateway', inner)).run(),
    ...followers.map((follower) => async (inner: Context) => {
      await served.until(() => url !== '', inner.signal);
      await follower(url, inner);
    }),
  ]).finally(() => closeBackend(backend));
}
