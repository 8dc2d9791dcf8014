import { randomUUID } from 'node:crypto';
import type { Tokens } from '@berth/access';
import { HttpClient } from '@berth/client';
import type { Context } from '@berth/runtime';
import { DEFAULT_PORT, type Settings } from './settings.ts';
import { readTokens } from './tokens-file.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tokens: Tokens | undefined;
}

/** Where a gateway listens, and to whom. */
export async function gatewayAddress(settings: Settings): Promise<Address> {
  const tokens = await readTokens(settings);
  return { host: settings.get('host'), port: settings.get('port') ?? DEFAULT_PORT, tokens };
}

export function gatewayClient(settings: Settings, context: Context): HttpClient {
  return new HttpClient(
    { url: settings.get('url'), token: settings.get('token'), newId: randomUUID },
    context,
  );
}
