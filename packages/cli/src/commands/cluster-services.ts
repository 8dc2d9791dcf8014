import { Gateway } from '@berth/gateway';
import { PlacementState } from '@berth/placement-state';
import type { Context } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { type Backend, closeBackend, clusterBackend } from '../backend.ts';
import { gatewayAddress } from '../gateway-access.ts';
import { runWithProbes } from '../probes.ts';
import { named, processContext } from '../process-context.ts';
import type { Settings } from '../settings.ts';

export function placementState(settings: Settings): Promise<void> {
  return onCluster('placement-state', settings, (backend, context) =>
    runWithProbes(new PlacementState(backend, context), settings, context),
  );
}

export function scheduler(settings: Settings): Promise<void> {
  return onCluster('scheduler', settings, (backend, context) =>
    runWithProbes(new Scheduler(backend, context), settings, context),
  );
}

export function gateway(settings: Settings): Promise<void> {
  const address = gatewayAddress(settings);
  return onCluster('gateway', settings, (backend, context) =>
    new Gateway({ ...backend, ...address }, context).run(),
  );
}

async function onCluster(
  service: string,
  settings: Settings,
  run: (backend: Backend, context: Context) => Promise<void>,
): Promise<void> {
  const context = named(service, processContext(settings));
  const backend = clusterBackend(settings, context);
  await run(backend, context).finally(() => closeBackend(backend));
}
