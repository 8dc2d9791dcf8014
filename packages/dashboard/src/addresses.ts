import { signal } from '@preact/signals';

export type Section =
  'fleet' | 'providers' | 'workloads' | 'waiting' | 'aggregates' | 'policy' | 'events' | 'request';

export interface Address {
  readonly section: string;
  readonly query: URLSearchParams;
}

type Query = Readonly<Record<string, string | undefined>>;

/** The page's address is in the fragment, such as `#providers?name=h1`, so the gateway serves one page for all. */
export const address = signal(readAddress());
addEventListener('hashchange', () => {
  address.value = readAddress();
});

function readAddress(): Address {
  const [section, ...query] = location.hash.slice(1).split('?');
  return { section: section || 'fleet', query: new URLSearchParams(query.join('?')) };
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

export function linkTo(section: Section, query: Query = {}): string {
  return withQuery(`#${section}`, query);
}

/** Changes filters of the present page, without a step in the browser's history. An empty one is dropped. */
export function setFilters(changes: Query): void {
  const { section, query } = address.value;
  history.replaceState(null, '', withQuery(`#${section}`, { ...Object.fromEntries(query), ...changes }));
  address.value = readAddress();
}

/** A URL drops the segments `.` and `..`, however they are encoded, and would then be another route's. */
export function hasRoute(name: string): boolean {
  return name !== '.' && name !== '..';
}

/** The gateway's route for something that has a name. */
export function routeOf(list: 'providers' | 'workloads' | 'aggregates', name: string): string {
  return `v1/${list}/${encodeURIComponent(name)}`;
}
