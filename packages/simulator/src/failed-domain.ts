import { type CommandOf, didYouMean, domainPathsOf, formatList, type ProviderDocument } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { NamedDomain } from './steps.ts';

/** This keeps a command below the size limit of a message. The commands for a larger domain are sent together. */
const PROVIDERS_PER_COMMAND = 1000;

export function fenceCommands(names: readonly string[]): Array<CommandOf<'provider.set'>> {
  return Array.from({ length: Math.ceil(names.length / PROVIDERS_PER_COMMAND) }, (_, index) => ({
    type: 'provider.set',
    providers: names.slice(index * PROVIDERS_PER_COMMAND, (index + 1) * PROVIDERS_PER_COMMAND),
    status: 'fenced',
  }));
}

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
