import type { Reason } from '@berth/api';
import { type Suggest, suggesterFor } from '../constraints/constraint.ts';
import type { Fleet } from '../fleet/fleet.ts';

/** The reason to refuse a request that names an unknown provider. `findSimilar` may add a suggestion to it. */
export function checkNamedProviders(
  { near, to, tenant }: { readonly near?: readonly string[]; readonly to?: string; readonly tenant?: string },
  fleet: Fleet,
  findSimilar: Suggest = () => '',
): Reason | undefined {
  const suggest = suggesterFor(tenant, fleet, findSimilar);
  const code = 'unknown-provider';
  if (to !== undefined && !fleet.hosts.has(to))
    return { code, message: `to: no host is named ${to}${suggest(to, fleet.hosts.keys())}` };
  const unknown = near?.find((name) => !fleet.provider(name)?.tree);
  if (unknown === undefined) return undefined;
  const suggestion = suggest(unknown, fleet.hosts.keys()) || suggest(unknown, fleet.pools.keys());
  return { code, message: `near: no provider is named ${unknown}${suggestion}` };
}
