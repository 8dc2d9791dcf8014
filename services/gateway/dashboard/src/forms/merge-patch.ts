/** A command merges a dictionary into the current one, so a deleted key must be sent as null. */
export function patchFrom(current: unknown, wanted: unknown): unknown {
  if (!isDictionary(current) || !isDictionary(wanted)) return wanted ?? null;
  const cleared = Object.keys(current).flatMap((key) => (Object.hasOwn(wanted, key) ? [] : [[key, null]]));
  const changed = Object.entries(wanted).filter(([key, value]) => value !== current[key]);
  return Object.fromEntries([...cleared, ...changed]);
}

/** A copy of `isObject` in @berth/api. Importing that would add zod to the dashboard's bundle. */
function isDictionary(value: unknown): value is Record<string, unknown> {
  return value instanceof Object && !Array.isArray(value);
}
