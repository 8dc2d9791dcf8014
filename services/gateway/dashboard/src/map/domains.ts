import { compareNaturally, type MapDocument, type MapHost } from '@berth/api';

/** The hosts of one zone, rack or the like, or those that lack that level. Without a level, it is all the hosts. */
export interface Domain {
  readonly level?: string;
  readonly name?: string;
  readonly hosts: readonly MapHost[];
  /** Its domains of the next narrower level. */
  readonly parts: readonly Domain[];
}

/** The widest domains. Each has parts, so with fewer than two levels there is one, of all the hosts. */
export function domainsOf({ levels, hosts: unsorted }: MapDocument): Domain[] {
  const hosts = unsorted.toSorted((a, b) => compareNaturally(a.provider, b.provider));
  const domains = split(hosts, levels, 0);
  if (levels.length > 1) return domains;
  return [{ hosts, parts: levels.length > 0 ? domains : [{ hosts, parts: [] }] }];
}

/** Sorted by name, with the hosts that lack the level last. */
function split(hosts: readonly MapHost[], levels: readonly string[], depth: number): Domain[] {
  if (depth === levels.length) return [];
  return [...Map.groupBy(hosts, ({ domains }) => domains[depth] ?? undefined)]
    .sort(([a], [b]) => (a === undefined ? 1 : b === undefined ? -1 : compareNaturally(a, b)))
    .map(([name, members]) => ({
      level: levels[depth],
      name,
      hosts: members,
      parts: split(members, levels, depth + 1),
    }));
}
