import { didYouMean, domainPathsOf, formatList, type ProviderDocument } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { NamedDomain } from './steps.ts';

/**
 * Finds the providers of the domain that a `sim.fail` names. The name is a whole path, such as `a/r1`, or a domain's
 * own name if no other has it. After a leading slash it is always a path, so `/r1` is the rack that is in no zone.
 */
export function findFailedDomain(
  { level, name }: NamedDomain,
  all: readonly ProviderDocument[],
  topologyLevels: readonly string[],
): { readonly providers: string[] } | { readonly problem: string } {
  const domains = new Map<string, { ownName: string; providers: string[] }>();
  for (const { provider, topology } of all) {
    const names = new Map(Object.entries(topology));
    const [ownName, path] =
      level === 'host' ? [provider, provider] : [names.get(level), domainPathsOf(names, topologyLevels).get(level)];
    if (ownName !== undefined && path !== undefined)
      getOrInsert(domains, path, () => ({ ownName, providers: [] as string[] })).providers.push(provider);
  }
  const named = [...domains].filter(([path, { ownName }]) => path === name || ownName === name);
  const domain = named.length === 1 ? named[0]?.[1] : name.startsWith('/') && domains.get(name.slice(1));
  if (domain) return domain;
  if (named.length === 0) {
    const known = new Set([...domains].flatMap(([path, { ownName }]) => [ownName, path]));
    return { problem: `there is no ${level} ${name}${didYouMean(name, known)}` };
  }
  const paths = named.map(([path]) => (path === name ? `/${path}` : path)).sort();
  return { problem: `${level} ${name} is ambiguous: name one by its path, ${formatList(paths, 'or')}` };
}
