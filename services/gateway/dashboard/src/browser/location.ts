import { signal } from '@preact/signals';

export type Section =
  | 'fleet'
  | 'providers'
  | 'workloads'
  | 'waiting'
  | 'aggregates'
  | 'tenants'
  | 'policy'
  | 'events'
  | 'history'
  | 'request';

export type NamedSection = 'providers' | 'workloads' | 'aggregates' | 'tenants';

type Query = Readonly<Record<string, string | undefined>>;

/** The current page is in the URL fragment, such as `#providers?name=h1`, so the gateway serves one HTML file. */
export const pageLocation = signal(readLocation());
addEventListener('hashchange', () => {
  pageLocation.value = readLocation();
});

function readLocation(): { section: string; query: URLSearchParams } {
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

/** Changes the current page's filters without adding to the browser's history. An empty filter is removed. */
export function setFilters(changes: Query): void {
  const { section, query } = pageLocation.value;
  history.replaceState(null, '', withQuery(`#${section}`, { ...Object.fromEntries(query), ...changes }));
  pageLocation.value = readLocation();
}

/** URLs drop the path segments `.` and `..` however they are encoded, so such a name would reach a different route. */
export function isUrlSafeName(name: string): boolean {
  return name !== '.' && name !== '..';
}

/** Returns the API path of a provider, workload, aggregate or tenant. */
export function apiPathOf(list: NamedSection, name: string): string {
  return `v1/${list}/${encodeURIComponent(name)}`;
}
