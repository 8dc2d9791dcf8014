import { Gateway } from '@berth/gateway';
import { PlacementState } from '@berth/placement-state';
import { Bell, type Context, runTogether } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { type Backend, closeBackend } from './backend.ts';
import type { Address } from './gateway-access.ts';
import { named } from './process-context.ts';

/** Something more to run beside the services, given the gateway's address. The cell stops if it ends. */
export type Companion = (url: string, context: Context) => Promise<unknown>;

/** Runs every service in this process, then closes the backend. The gateway is first, so any `ready` means it serves. */
export async function runWholeCell(
  backend: Backend,
  address: Address,
  companions: readonly Companion[],
  context: Context,
): Promise<void> {
  const served = new Bell(context.clock);
  let url = '';
  const onReady = (own: string): void => {
    url = own;
    served.ring();
  };
  const followers: Companion[] = [
    (_, inner) => new PlacementState(backend, named('placement-state', inner)).run(),
    (_, inner) => new Scheduler(backend, named('scheduler', inner)).run(),
    ...companions,
  ];
  await runTogether(context, [
    (inner) => new Gateway({ ...backend, ...address, onReady }, named('gateway', inner)).run(),
    ...followers.map((follower) => async (inner: Context) => {
      await served.until(() => url !== '', inner.signal);
      await follower(url, inner);
    }),
  ]).finally(() => closeBackend(backend));
}
