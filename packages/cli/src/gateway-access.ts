import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { Tokens } from '@berth/access';
import { HttpClient } from '@berth/client';
import type { Context } from '@berth/runtime';
import { DEFAULT_PORT, type Settings } from './settings.ts';
import { readTokens } from './tokens-file.ts';

/** The build puts it beside the command. */
const DASHBOARD = fileURLToPath(new URL('dashboard', import.meta.url));

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tokens: Tokens | undefined;
  readonly dashboard: string;
}

/** Where a gateway listens, to whom, and what it shows a browser. */
export async function gatewayAddress(settings: Settings): Promise<Address> {
  const tokens = await readTokens(settings);
  return {
    host: settings.get('host'),
    port: settings.get('port') ?? DEFAULT_PORT,
    tokens,
    dashboard: DASHBOARD,
  };
}

export function gatewayClient(settings: Settings, context: Context): HttpClient {
  return new HttpClient(
    { url: settings.get('url'), token: settings.get('token'), newId: randomUUID },
    context,
  );
}
