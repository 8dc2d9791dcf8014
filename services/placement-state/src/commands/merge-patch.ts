import { isObject, jsonBytes, LIMITS, type ResultBody } from '@berth/api';

/** A merge patch, as in RFC 7396: objects are merged key by key, and null removes a key. */
export function mergePatch<Settings extends object>(settings: Settings, patch: object): Settings {
  const entries = new Map<string, unknown>(Object.entries(settings));
  for (const [key, value] of Object.entries(patch)) {
    const current = entries.get(key);
    if (value === null) entries.delete(key);
    else entries.set(key, isObject(value) ? mergePatch(isObject(current) ? current : {}, value) : value);
  }
  return Object.fromEntries(entries) as Settings;
}

/** Merging has no end, so what it builds needs a bound of its own. */
export function checkMergedSize(what: string, settings: object): ResultBody | undefined {
  const bytes = jsonBytes(settings);
  if (bytes <= LIMITS.settingsBytes) return undefined;
  const message = `${what} would take ${bytes} bytes; the limit is ${LIMITS.settingsBytes}`;
  return { status: 'invalid', reason: { code: 'too-large', message } };
}
