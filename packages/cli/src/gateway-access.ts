import { randomUUID } from 'node:crypto';
import { HttpClient } from '@berth/client';
import type { Context } from '@berth/runtime';
import { DEFAULT_PORT, type Settings } from './settings.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Where a gateway listens. Asking for tokens is an error, because going on without them would be a silent one. */
export function gatewayAddress(settings: Settings): Address {
  settings.get('tokensFile');
  return { host: settings.get('host'), port: settings.get('port') ?? DEFAULT_PORT };
}

export function gatewayClient(settings: Settings, context: Context): HttpClient {
  return new HttpClient(
    { url: settings.get('url'), token: settings.get('token'), newId: randomUUID },
    context,
  );
}
