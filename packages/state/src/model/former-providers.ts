import { type FormerProvider, flattenTree, LIMITS } from '@berth/api';
import type { ProviderEntity } from '../formats/entities.ts';
import type { Provider } from './provider.ts';

/** The entity without the retired children and the former providers that no allocation needs any more. */
export function withoutUnusedProviders(
  entity: ProviderEntity,
  find: (name: string) => Provider | undefined,
): ProviderEntity {
  const retired = entity.retired?.filter((name) => find(name)?.used.size) ?? [];
  const reported = new Set(flattenTree(entity).map(({ provider }) => provider));
  const known = (entity.formerProviders ?? []).map((former) => ({
    ...former,
    successors: [...new Set(former.successors)].filter((name) => reported.has(name)),
  }));
  const isInUse = ({ provider, classes }: FormerProvider): boolean =>
    (reported.has(provider) || retired.includes(provider)) && classes.some((name) => find(provider)?.used.has(name));
  const isLost = ({ provider, successors }: FormerProvider): boolean =>
    successors.length === 0 && !reported.has(provider);
  // Idle devices that were lost along with one in use keep it in its position, for when they all return.
  const keepsIdle = known.length <= LIMITS.treeProviders && known.some((each) => isLost(each) && isInUse(each));
  const needed = known.filter((each) => isInUse(each) || (keepsIdle && isLost(each)));
  return {
    ...entity,
    retired: retired.length > 0 ? retired : undefined,
    formerProviders: needed.length > 0 ? needed : undefined,
  };
}
