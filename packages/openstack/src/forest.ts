import { isName } from '@berth/contracts';
import { label, type ResourceProvider } from './snapshot.ts';
import type { Transcript } from './transcript.ts';

/** A provider, with its name in Berth and the providers below it. */
export interface Tree extends ResourceProvider {
  readonly berthName: string;
  readonly children: Tree[];
}

export function membersOf(tree: Tree): Tree[] {
  return [tree, ...tree.children.flatMap(membersOf)];
}

export function forestOf(providers: readonly ResourceProvider[], transcript: Transcript): Tree[] {
  const uuids = new Set(providers.map(({ uuid }) => uuid));
  const trees = new Map<string, Tree>();
  for (const provider of providers) {
    const { name, uuid } = provider;
    // A UUID is the name of last resort, so only its owner may have it.
    const usable = isName(name) && (name === uuid || !uuids.has(name));
    if (!usable)
      transcript.note(`${label(provider)} has a name that Berth can't use, and is named by its UUID`);
    trees.set(uuid, { ...provider, berthName: usable ? name : uuid, children: [] });
  }
  const roots: Tree[] = [];
  for (const tree of trees.values()) {
    const parent = tree.parent_provider_uuid;
    (parent === null ? roots : trees.get(parent)?.children)?.push(tree);
  }
  const rooted = new Set(roots.flatMap(membersOf));
  for (const tree of trees.values()) {
    if (!rooted.has(tree)) transcript.note(`${label(tree)} is left out: the root of its tree was not read`);
  }
  return roots;
}
