import { FatalError } from '../runtime/retry.ts';
import { readAuthorities } from './certificates.ts';
import { type Settings, settingLabel } from './settings.ts';

/** How a command reaches its gateway. */
export function gatewayAddressOf(
  settings: Settings,
  url: string = settings.get('url'),
): { url: string; token?: string; ca?: string } {
  // Whoever set an authority believes that the token is sent encrypted.
  if (settings.get('caFile') !== undefined && new URL(url).protocol !== 'https:')
    throw new FatalError(`${settingLabel('caFile')} needs ${settingLabel('url')} to start with https://`);
  return { url, token: settings.get('token'), ca: readAuthorities(settings, 'caFile') };
}
