import { isObject, jsonBytes, LIMITS, type ResultBody } from '@berth/api';

/** Applies a JSON merge patch (RFC 7396): objects are merged key by key, and null removes a key. */
export function mergePatch<Settings extends object>(settings: Settings, patch: object): Settings {
  const entries = new Map<string, unknown>(Object.entries(settings));
  for (const [key, value] of Object.entries(patch)) {
    const current = entries.get(key);
    if (value === null) entries.delete(key);
    else entries.set(key, isObject(value) ? mergePatch(isObject(current) ? current : {}, value) : value);
  }
  return Object.fromEntries(entries) as Settings;
}

/** Repeated patches could grow the settings without end, so the merged value has its own size limit. */
export function checkMergedSize(what: string, settings: object): ResultBody | undefined {
  const bytes = jsonBytes(settings);
  if (bytes <= LIMITS.settingsBytes) return undefined;
  const message = `${what} would take ${bytes} bytes; the limit is ${LIMITS.settingsBytes}`;
  return { status: 'invalid', reason: { code: 'too-large', message } };
}
