import { isObject } from '@berth/contracts';

/** How a value departs from what was expected of it: objects by the keys given, lists in full. */
export function differences(expected: unknown, actual: unknown, path = ''): string[] {
  if (isObject(expected) && isObject(actual)) {
    return Object.entries(expected).flatMap(([key, inner]) =>
      differences(inner, Object.hasOwn(actual, key) ? actual[key] : undefined, path ? `${path}.${key}` : key),
    );
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((inner, index) => differences(inner, actual[index], `${path}[${index}]`));
  }
  if (expected === actual) return [];
  return [`${path}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual) ?? 'nothing'}`];
}
