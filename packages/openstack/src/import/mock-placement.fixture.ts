import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { PlacementInventory } from '../model/inventories.ts';
import type { ImportResult } from './import-output.ts';
import { importPlacement } from './import-placement.ts';

export const TOKEN = 'gAAAAA-secret';
export const UNLIMITED = 2 ** 31 - 1;
const DEFAULTS = { reserved: 0, allocation_ratio: 1, min_unit: 1, max_unit: UNLIMITED, step_size: 1 };

export interface MockProvider {
  uuid: string;
  name?: string;
  parent?: string;
  generation?: number;
  inventories?: Record<string, Partial<PlacementInventory>>;
  traits?: string[];
  aggregates?: string[];
}

export interface MockConsumer {
  uuid: string;
  project?: string;
  generation?: number;
  type?: string;
  holds: Record<string, Record<string, number>>;
}

/** Serves Placement's read routes under /placement, on loopback. */
export class MockPlacement {
  providers: MockProvider[];
  consumers: MockConsumer[];
  maxVersion = '1.39';
  /** The names that it lists, besides those in use. */
  classes: string[] = [];
  traits: string[] = [];
  readonly versionsAsked = new Set<unknown>();
  readonly paths: string[] = [];
  /** Called first for each request. If it returns a truthy value, the mock doesn't respond itself. */
  intercept: (path: string, response: ServerResponse) => unknown = () => undefined;

  constructor(providers: MockProvider[] = [], consumers: MockConsumer[] = []) {
    this.providers = providers;
    this.consumers = consumers;
  }

  async listen(): Promise<string> {
    const server = createServer((request, response) => this.#answer(request, response)).listen(0, '127.0.0.1');
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/placement`;
  }

  async import(convert = importPlacement): Promise<ImportResult> {
    return convert({ url: await this.listen(), token: TOKEN });
  }

  #answer({ url = '', headers }: IncomingMessage, response: ServerResponse): void {
    const path = url.replace('/placement', '');
    this.paths.push(path);
    if (path !== '/') this.versionsAsked.add(headers['openstack-api-version']);
    if (this.intercept(path, response)) return;
    const body = this.bodyOf(path);
    if (path !== '/' && headers['x-auth-token'] !== TOKEN) response.writeHead(401).end(JSON.stringify(headers));
    else response.writeHead(body ? 200 : 404).end(JSON.stringify(body ?? {}));
  }

  bodyOf(path: string): unknown {
    const [, collection, id, aspect] = path.split('/');
    if (path === '/') return { versions: [{ id: 'v1.0', max_version: this.maxVersion }] };
    if (path === '/resource_providers') return { resource_providers: this.providers.map(listingOf) };
    if (path === '/resource_classes') return { resource_classes: this.classes.map((name) => ({ name })) };
    if (path === '/traits') return { traits: this.traits };
    if (collection === 'allocations') return consumerBody(this.consumers.find(({ uuid }) => uuid === id));
    const provider = this.providers.find(({ uuid }) => uuid === id);
    return provider && aspect && { [aspect]: this.#aspectsOf(provider)[aspect] };
  }

  #aspectsOf({ uuid, inventories = {}, traits = [], aggregates = [] }: MockProvider): Record<string, unknown> {
    const users = this.consumers.filter(({ holds }) => uuid in holds);
    const usedOf = (name: string): number => users.reduce((sum, { holds }) => sum + (holds[uuid]?.[name] ?? 0), 0);
    return {
      inventories: mapValues(inventories, (inventory) => ({ ...DEFAULTS, ...inventory })),
      traits,
      aggregates,
      usages: Object.fromEntries(Object.keys(inventories).map((name) => [name, usedOf(name)])),
      allocations: Object.fromEntries(users.map((user) => [user.uuid, { resources: user.holds[uuid] }])),
    };
  }
}

function listingOf({ uuid, name = `rp-${uuid}`, parent, generation = 1 }: MockProvider): unknown {
  return { uuid, name, generation, parent_provider_uuid: parent ?? null };
}

function consumerBody(consumer: MockConsumer | undefined): unknown {
  if (!consumer) return { allocations: {} };
  return {
    allocations: mapValues(consumer.holds, (resources) => ({ resources })),
    project_id: consumer.project ?? 'acme',
    user_id: 'someone',
    consumer_generation: consumer.generation ?? 1,
    consumer_type: consumer.type,
  };
}

function mapValues<Value>(record: Record<string, Value>, change: (value: Value) => unknown): unknown {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
