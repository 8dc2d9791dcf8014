import { formatCount, isName } from '@berth/api';
import type { ImportOutput } from './import-output.ts';
import { describeProvider, type ResourceProvider } from './snapshot.ts';

/** A provider, with its name in Berth and its children. */
export interface ProviderTree extends ResourceProvider {
  readonly berthName: string;
  readonly children: ProviderTree[];
}

export function flattenTree(tree: ProviderTree): ProviderTree[] {
  return [tree, ...tree.children.flatMap(flattenTree)];
}

export function describeTree(root: ProviderTree): string {
  return `the tree of ${describeProvider(root)}, with ${formatCount(flattenTree(root).length, 'provider')},`;
}

export function buildTrees(providers: readonly ResourceProvider[], output: ImportOutput): ProviderTree[] {
  const uuids = new Set(providers.map(({ uuid }) => uuid));
  const trees = new Map<string, ProviderTree>();
  for (const provider of providers) {
    const { name, uuid } = provider;
    // An unusable name falls back to the UUID, so no provider may be named after another provider's UUID.
    const usable = isName(name) && (name === uuid || !uuids.has(name));
    if (!usable) output.note(`${describeProvider(provider)} has a name that Berth can't use, and is named by its UUID`);
    trees.set(uuid, { ...provider, berthName: usable ? name : uuid, children: [] });
  }
  const roots: ProviderTree[] = [];
  for (const tree of trees.values()) {
    const parent = tree.parent_provider_uuid;
    (parent === null ? roots : trees.get(parent)?.children)?.push(tree);
  }
  const rooted = new Set(roots.flatMap(flattenTree));
  for (const tree of trees.values()) {
    if (!rooted.has(tree)) output.note(`${describeProvider(tree)} is left out: the root of its tree was not read`);
  }
  return roots;
}
