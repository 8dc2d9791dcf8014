import { randomUUID } from 'node:crypto';
import type { Tokens } from '@berth/base/service';
import type { KeystoneOptions } from '@berth/openstack/server';
import { expect } from 'vitest';
import { startGateway } from '../gateway/gateway.fixture.ts';

export const OWNER = { project_id: 'project', user_id: 'user', consumer_type: 'INSTANCE' };

/** A cell in memory whose gateway serves the Placement API. */
export async function startPlacementApi({ tokens, keystone }: { tokens?: Tokens; keystone?: KeystoneOptions } = {}) {
  const gateway = await startGateway(tokens, { placement: { host: '127.0.0.1', port: 0, keystone } });
  return { ...gateway, ...placementClient(gateway.placementUrl as string) };
}

/** Calls are made as `admin`, at microversion 1.39. */
export function placementClient(url: string) {
  async function api(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(url + path, {
      method,
      headers: {
        'x-auth-token': 'admin',
        'openstack-api-version': 'placement 1.39',
        'content-type': 'application/json',
        ...headers,
      },
      body: JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, body: JSON.parse((await response.text()) || 'null') };
  }

  /** Returns the body of a call that must succeed. */
  async function ok(...call: Parameters<typeof api>) {
    const { status, body } = await api(...call);
    expect(status, JSON.stringify(body)).toBeLessThan(300);
    return body;
  }

  /** Replaces a provider's inventories, traits or aggregates, at its present generation. */
  async function set(uuid: string, what: 'inventories' | 'traits' | 'aggregates', value: unknown) {
    const { generation } = await ok('GET', `/resource_providers/${uuid}`);
    return ok('PUT', `/resource_providers/${uuid}/${what}`, {
      [what]: value,
      resource_provider_generation: generation,
    });
  }

  /** Returns the new provider's UUID. */
  async function addProvider(name: string, totals: Record<string, number> = {}, parent?: string): Promise<string> {
    const { uuid } = await ok('POST', '/resource_providers', { name, parent_provider_uuid: parent });
    await set(uuid, 'inventories', Object.fromEntries(Object.entries(totals).map(([key, total]) => [key, { total }])));
    return uuid;
  }

  /** `amounts` are by the providers' UUIDs. */
  function allocate(
    amounts: Record<string, Record<string, number>>,
    consumer: string = randomUUID(),
    consumer_generation: number | null = null,
  ) {
    const allocations = Object.fromEntries(Object.entries(amounts).map(([uuid, resources]) => [uuid, { resources }]));
    return api('PUT', `/allocations/${consumer}`, { allocations, consumer_generation, ...OWNER });
  }

  return { api, ok, set, addProvider, allocate };
}
