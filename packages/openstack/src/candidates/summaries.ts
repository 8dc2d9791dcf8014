// The entries of `provider_summaries`, as text.
import { externalCapacity, type Provider, type Tree } from '@berth/state';
import { traitsOf } from '../model/traits.ts';
import { since } from '../protocol/versions.ts';
import { NESTED_SINCE, type Problem } from './problem.ts';
import { TreeCache } from './tree-cache.ts';

const ALL_CLASSES_SINCE = 27;

/** From 1.29 on, a response has the summaries of whole trees, which are the same for every query. */
const TREES = new TreeCache<string>(({ length }) => length);

/** Returns a function that gives what a candidate's provider adds to the summaries so far, if anything. */
export function summarizer(problem: Problem): (provider: Provider) => string | undefined {
  const isByTree = problem.version >= NESTED_SINCE;
  const ofTree = TREES.memoize(
    problem.model,
    '',
    ({ providers }) => providers,
    ({ providers }) => providers.map((each) => summaryOf(each, problem)).join(),
  );
  const done = new Set<Provider | undefined>();
  return (provider) => {
    const subject = isByTree ? provider.root : provider;
    if (done.has(subject)) return undefined;
    done.add(subject);
    return isByTree ? ofTree(provider.tree as Tree) : summaryOf(provider, problem);
  };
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
