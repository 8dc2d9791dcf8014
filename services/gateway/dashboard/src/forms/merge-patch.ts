// An edit sends only what the operator changed, so that it keeps what others have changed since the form opened.

/** The merge patch that turns one value into the other, or undefined if they are equal. A removed key is null. */
export function patchFrom(shown: unknown, wanted: unknown): unknown {
  if (!isDictionary(shown) || !isDictionary(wanted))
    return JSON.stringify(shown ?? null) === JSON.stringify(wanted ?? null) ? undefined : (wanted ?? null);
  const [before, after] = [new Map(Object.entries(shown)), new Map(Object.entries(wanted))];
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .map((key) => [key, patchFrom(before.get(key), after.get(key))])
    .filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** The message with the fields that were edited, or no message if none was. */
export function withEdits(message: object, shown: object, wanted: object): object[] {
  const patch = patchFrom(shown, wanted) as object | undefined;
  return patch ? [{ ...message, ...patch }] : [];
}

/**
 * For a list that a message replaces as a whole. It reads the list again, and adds and removes what the operator did.
 * Returns undefined if that is nothing.
 */
export async function editedList(
  shown: readonly string[],
  wanted: readonly string[],
  readLatest: () => Promise<readonly string[]>,
): Promise<string[] | undefined> {
  const added = wanted.filter((item) => !shown.includes(item));
  const removed = shown.filter((item) => !wanted.includes(item));
  if (added.length + removed.length === 0) return undefined;
  return [...(await readLatest()).filter((item) => !removed.includes(item)), ...added];
}

/** A copy of `isObject` in @berth/api. Importing that would add zod to the dashboard's bundle. */
export function isDictionary(value: unknown): value is Record<string, unknown> {
  return value instanceof Object && !Array.isArray(value);
}
