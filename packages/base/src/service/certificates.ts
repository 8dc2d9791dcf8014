import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { FatalError } from '../runtime/retry.ts';
import { type SettingName, type Settings, settingLabel } from './settings.ts';

type PemSetting = Extract<SettingName, `${string}${'caFile' | 'CaFile' | 'CertFile' | 'KeyFile'}`>;

/** Both are PEM text. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** The paths that these settings name. */
export function pemPaths(settings: Settings, ...names: PemSetting[]): string[] {
  return names.flatMap((name) => settings.get(name) ?? []);
}

/** Reads the authorities to trust, if they are set. */
export function readAuthorities(settings: Settings, name: PemSetting): string | undefined {
  const text = readPem(settings, name);
  // Node ignores what it can't parse, and would then trust nobody without saying why.
  try {
    if (text !== undefined) new X509Certificate(text);
    return text;
  } catch {
    throw new FatalError(`${settingLabel(name)} must name a file of certificates`);
  }
}

/** Reads a certificate and its key, if they are set, and checks that they belong together. */
export function readKeyPair(settings: Settings, certName: PemSetting, keyName: PemSetting): KeyPair | undefined {
  const [cert, key] = [readPem(settings, certName), readPem(settings, keyName)];
  const pair = `${settingLabel(certName)} and ${settingLabel(keyName)}`;
  if (!cert && !key) return undefined;
  if (!cert || !key) throw new FatalError(`${pair} go together`);
  try {
    createSecureContext({ cert, key });
    // OpenSSL compares a key only with a certificate of its own algorithm.
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) throw new Error('key values mismatch');
  } catch (error) {
    throw new FatalError(`${pair} must be a certificate and its unencrypted key: ${(error as Error).message}`);
  }
  return { cert, key };
}

function readPem(settings: Settings, name: PemSetting): string | undefined {
  const [path, label] = [settings.get(name), settingLabel(name)];
  if (path === undefined) return undefined;
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    // The error's own message would repeat the value, which may be a private key given in place of its path.
    throw new FatalError(`${label} names a file that can't be read (${(error as NodeJS.ErrnoException).code})`);
  }
  if (!text.includes('-----BEGIN ')) throw new FatalError(`${label} must name a PEM file`);
  return text;
}
