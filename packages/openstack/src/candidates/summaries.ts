// The entries of `provider_summaries`, as text.
import { getOrInsert } from '@berth/base';
import { externalCapacity, type Provider, type Tree } from '@berth/state';
import type { PlacementModel } from '../model/placement-model.ts';
import { traitsOf } from '../model/traits.ts';
import { since } from '../protocol/versions.ts';
import { NESTED_SINCE, type Problem } from './problem.ts';

const ALL_CLASSES_SINCE = 27;

/** The summaries of whole trees, which are the same for every query from 1.29 on. They are most of a response. */
interface Cache {
  readonly texts: WeakMap<Tree, string>;
  /** The fleet's version. */
  version: number;
  /** Changes when a provider gets its UUID, which `changedSince` doesn't report. */
  readonly identities: string;
}

const CACHES = new WeakMap<PlacementModel, Cache>();

/** Returns a function that gives what a candidate's provider adds to the summaries so far, if anything. */
export function summarizer(problem: Problem): (provider: Provider) => string | undefined {
  const texts = problem.version >= NESTED_SINCE ? currentTexts(problem.model) : undefined;
  const done = new Set<Provider | Tree>();
  return (provider) => {
    const tree = provider.tree as Tree;
    const subject = texts ? tree : provider;
    if (done.has(subject)) return undefined;
    done.add(subject);
    if (!texts) return summaryOf(provider, problem);
    return getOrInsert(texts, tree, () => tree.providers.map((each) => summaryOf(each, problem)).join());
  };
}

function currentTexts(model: PlacementModel): Cache['texts'] {
  const { fleet } = model;
  const { version } = fleet;
  const identities = `${fleet.externalNames.identities.size} ${fleet.treeVersion}`;
  let cache = CACHES.get(model);
  if (cache?.identities !== identities) cache = { texts: new WeakMap(), version, identities };
  for (const { tree } of fleet.changedSince(cache.version)) if (tree) cache.texts.delete(tree);
  cache.version = version;
  CACHES.set(model, cache);
  return cache.texts;
}

function summaryOf(provider: Provider, { model, version, classes }: Problem): string {
  const { supplies, used, parent, root = provider } = provider;
  const resources = [...supplies]
    .filter(([name]) => version >= ALL_CLASSES_SINCE || classes.includes(name))
    .map(([name, supply]) => [name, { capacity: externalCapacity(supply), used: used.get(name) ?? 0 }]);
  const summary = {
    resources: Object.fromEntries(resources),
    ...since(17, version, { traits: traitsOf(provider) }),
    ...since(NESTED_SINCE, version, {
      parent_provider_uuid: parent ? model.uuidOf(parent) : null,
      root_provider_uuid: model.uuidOf(root),
    }),
  };
  return [JSON.stringify(model.uuidOf(provider)), JSON.stringify(summary)].join(':');
}
