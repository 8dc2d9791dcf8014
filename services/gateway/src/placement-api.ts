import type { Result } from '@berth/api';
import type { Context } from '@berth/base';
import type { PortSecurity, Principal } from '@berth/base/service';
import type { LogClient } from '@berth/client';
import type { Cell, KeystoneOptions } from '@berth/openstack/server';
import type { FastifyInstance } from 'fastify';
import type { StateReplica } from './replica/state-replica.ts';

export interface PlacementApiOptions {
  readonly host: string;
  readonly port: number;
  readonly keystone?: KeystoneOptions;
}

/** All of OpenStack's reads take their turns at the replica as this one caller. */
const OPENSTACK: Principal = { role: 'operator' };

/** OpenStack Placement's API, over the gateway's replica and its client of the log. */
export async function placementApiServer(
  options: PlacementApiOptions & PortSecurity,
  replica: StateReplica,
  client: LogClient,
  context: Context,
): Promise<FastifyInstance> {
  // Most gateways don't serve it, and so need not load it.
  const { createPlacementServer } = await import('@berth/openstack/server');
  const cell: Cell = {
    read: (query, cancelled) => replica.read({ principal: OPENSTACK, cancelled }, query),
    send: async (command, signal) => (await client.sendTogether([command], signal))[0] as Result,
  };
  return createPlacementServer(options, cell, context);
}
