import { createSecureContext, type SecureContext } from 'node:tls';
import { type Context, FatalError } from '@berth/base';
import { pemPaths, readAuthorities, readKeyPair } from '@berth/base/certificates';
import { type Settings, settingLabel } from '@berth/base/settings';
import { watchFiles } from '@berth/base/watched-files';
import type { Certificates } from '../network/certificates.ts';

/** A certificate without TLS is an error, because whoever set it believes that the connection is encrypted. */
export function tlsFor(
  server: 'kafka' | 'redis',
  isEnabled: boolean,
  settings: Settings,
  context: Context,
): Certificates | undefined {
  const names = [`${server}CaFile`, `${server}CertFile`, `${server}KeyFile`] as const;
  if (!isEnabled) {
    const given = names.find((name) => settings.get(name) !== undefined);
    if (!given) return undefined;
    const howToEnable =
      server === 'kafka'
        ? `${settingLabel('kafkaTls')} set to true`
        : `${settingLabel('redisUrl')} to start with rediss://`;
    throw new FatalError(`${settingLabel(given)} needs ${howToEnable}`);
  }
  const [ca, cert, key] = names;
  const load = (): SecureContext =>
    createSecureContext({ ca: readAuthorities(settings, ca), ...readKeyPair(settings, cert, key) });
  let latest: Certificates = { current: load() };
  watchFiles(pemPaths(settings, ...names), load, context).then(
    (watched) => {
      latest = watched;
    },
    ({ message: cause }: Error) => context.logger.error({ cause }, `can't watch the certificates for ${server}`),
  );
  return {
    get current() {
      return latest.current;
    },
  };
}
