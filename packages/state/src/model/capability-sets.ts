import { getOrInsert } from '@berth/base';
import { LRUCache } from 'lru-cache';

/** Most fleets have few kinds of host, and a set takes 400 bytes. So equal sets are shared, and so are their names. */
const sets = new LRUCache<string, ReadonlySet<string>>({ max: 4096, maxSize: 4e6, sizeCalculation: sizeOfKey });
const expansions = new LRUCache<string, readonly string[]>({ max: 4096 });

/** The capabilities of these records, and `ns:*` for each of their namespaces. */
export function capabilitySetOf(
  records: ReadonlyArray<{ readonly capabilities: readonly string[] } | undefined>,
): ReadonlySet<string> {
  const names: string[] = [];
  for (const record of records) for (const name of record?.capabilities ?? []) names.push(name);
  return getOrInsert(sets, names.join('\n'), () => {
    const set = new Set<string>();
    for (const name of names) for (const each of getOrInsert(expansions, name, () => withPatterns(name))) set.add(each);
    return set;
  });
}

export function withPatterns(capability: string): string[] {
  const names = [capability];
  for (let colon = capability.indexOf(':'); colon >= 0; colon = capability.indexOf(':', colon + 1))
    names.push(`${capability.slice(0, colon)}:*`);
  return names;
}

function sizeOfKey(_: unknown, key: string): number {
  return key.length + 1;
}
