import type { Fleet } from '../fleet/fleet.ts';
import type { Provider } from '../model/provider.ts';
import { describeSelector, matchesSelector, requestedNames } from '../model/selector.ts';
import { type Constraint, describeUnknownNames } from './constraint.ts';

export const capabilities: Constraint = {
  name: 'capabilities',
  kind: 'match',
  steady: true,
  admits: ({ root }, { definition }) => matchesSelector(definition.capabilities, (name) => root.hasCapability(name)),
  shape: ({ definition }) => definition.capabilities,
  words: ({ definition }) => `has ${describeSelector(definition.capabilities)}`,
  unknownNames({ definition, demands }, fleet, suggest) {
    const ofHost = requestedNames(definition.capabilities);
    const requested = new Set([...ofHost, ...demands.flatMap((demand) => requestedNames(demand.capabilities))]);
    if (requested.size === 0) return [];
    const known = fleet.capabilityNames.all();
    for (const name of requested) if (known.has(name) && !anyHas(fleet.providers(), name)) known.delete(name);
    const misplaced = ofHost.find((name) => known.has(name) && !anyHas(rootsOf(fleet), name));
    return [
      ...describeUnknownNames('capability', [...requested], suggest, () => known),
      ...(misplaced ? [`only devices or pools have ${misplaced}, so ask for it in a part`] : []),
    ];
  },
};

/** It mostly stops at one of the first providers. */
function anyHas(providers: Iterable<Provider>, capability: string): boolean {
  for (const provider of providers) if (provider.hasCapability(capability)) return true;
  return false;
}

function* rootsOf({ hosts }: Fleet): Iterable<Provider> {
  for (const { root } of hosts.values()) yield root;
}
