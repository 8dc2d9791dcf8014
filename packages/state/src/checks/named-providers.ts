import type { Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';

/** The reason to refuse a request that names an unknown provider. `suggest` may add a similar name to the message. */
export function checkNamedProviders(
  { near, to }: { readonly near?: readonly string[]; readonly to?: string },
  fleet: Fleet,
  suggest: (unknown: string, known: Iterable<string>) => string = () => '',
): Reason | undefined {
  const code = 'unknown-provider';
  if (to !== undefined && !fleet.hosts.has(to))
    return { code, message: `to: no host is named ${to}${suggest(to, fleet.hosts.keys())}` };
  const unknown = near?.find((name) => !fleet.provider(name)?.tree);
  if (unknown === undefined) return undefined;
  const suggestion = suggest(unknown, fleet.hosts.keys()) || suggest(unknown, fleet.pools.keys());
  return { code, message: `near: no provider is named ${unknown}${suggestion}` };
}
