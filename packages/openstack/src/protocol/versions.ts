import { ApiError, badRequest } from './errors.ts';

export const VERSION_HEADER = 'openstack-api-version';
const MAX_VERSION = 39;
export const VERSION_RANGE = { min_version: '1.0', max_version: `1.${MAX_VERSION}` };

/** The header may name several services, and the last entry for Placement counts. */
export function negotiateVersion(header = ''): number {
  const entries = header.split(',').flatMap((entry) => /^\s*placement\s+(\S.*?)\s*$/i.exec(entry)?.[1] ?? []);
  const text = entries.at(-1) ?? VERSION_RANGE.min_version;
  if (text === 'latest') return MAX_VERSION;
  const [, major, minor] = /^([+-]?\d+)\.([+-]?\d+)$/.exec(text)?.map(Number) ?? [];
  if (minor === undefined) throw badRequest(`Invalid microversion: invalid version string: ${text}`);
  if (major === 1 && minor >= 0 && minor <= MAX_VERSION) return minor;
  throw new ApiError(406, `Invalid microversion: Unacceptable version header: ${text}`);
}

/** Fields that a body or a query has from the microversion `first` on. */
export function since<Fields extends object>(first: number, version: number, fields: Fields): Partial<Fields> {
  return version >= first ? fields : {};
}

/** Builds a schema once for each microversion. */
export function byVersion<Schema>(build: (version: number) => Schema): (version: number) => Schema {
  const schemas: Schema[] = [];
  return (version) => (schemas[version] ??= build(version));
}
