import { signal } from '@preact/signals';

export type Section =
  | 'fleet'
  | 'providers'
  | 'maintenance'
  | 'spare'
  | 'rebalance'
  | 'workloads'
  | 'waiting'
  | 'bookings'
  | 'usage'
  | 'aggregates'
  | 'tenants'
  | 'policy'
  | 'events'
  | 'history'
  | 'request';

export type NamedSection = 'providers' | 'workloads' | 'aggregates' | 'tenants';

export type Query = Readonly<Record<string, string | undefined>>;

/** The current page is in the URL fragment, such as `#providers?name=h1`, so the gateway serves one HTML file. */
export const pageLocation = signal(locationOf(location.hash));
addEventListener('hashchange', () => {
  pageLocation.value = locationOf(location.hash);
});

function locationOf(hash: string): { section: string; query: URLSearchParams } {
  const [section, ...query] = hash.slice(1).split('?');
  return { section: section || 'fleet', query: new URLSearchParams(query.join('?')) };
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

export function linkTo(section: Section, query: Query = {}): string {
  return withQuery(`#${section}`, query);
}

/** Changes the current page's query, as a step that Back undoes. An empty value is removed. */
export function pushQuery(changes: Query, state: unknown = null): void {
  history.pushState(state, '', applyQuery(changes));
}

/** The same without a step in the browser's history, for text that applies as it is typed. */
export function replaceQuery(changes: Query): void {
  history.replaceState(history.state, '', applyQuery(changes));
}

function applyQuery(changes: Query): string {
  const { section, query } = pageLocation.value;
  const hash = withQuery(`#${section}`, { ...Object.fromEntries(query), ...changes });
  pageLocation.value = locationOf(hash);
  return hash;
}

export function queryValue(name: string): string | undefined {
  return pageLocation.value.query.get(name) || undefined;
}

/** URLs drop the path segments `.` and `..` however they are encoded, so such a name would reach a different route. */
export function isUrlSafeName(name: string): boolean {
  return name !== '.' && name !== '..';
}

/** Returns the API path of a provider, workload, aggregate or tenant. */
export function apiPathOf(list: NamedSection, name: string): string {
  return `v1/${list}/${encodeURIComponent(name)}`;
}
