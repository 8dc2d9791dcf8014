import { describeSelector, matchesSelector, requestedNames } from '../model/selector.ts';
import { type Constraint, describeUnknownNames, distinct } from './constraint.ts';

export const capabilities: Constraint = {
  name: 'capabilities',
  kind: 'match',
  steady: true,
  admits: ({ root }, { definition }) =>
    !definition.capabilities || matchesSelector(definition.capabilities, root.capabilities),
  shape: ({ definition }) => definition.capabilities,
  words: ({ definition }) => `has ${describeSelector(definition.capabilities)}`,
  unknownNames({ definition, demands }, fleet, suggest) {
    const ofHost = requestedNames(definition.capabilities);
    const requested = new Set([...ofHost, ...demands.flatMap((demand) => requestedNames(demand.capabilities))]);
    if (requested.size === 0) return [];
    const known = new Set<string>();
    for (const names of distinct(fleet.providers(), (provider) => provider.capabilities))
      for (const name of names) known.add(name);
    const hosts = [...fleet.hosts.values()];
    const isOnAHost = (name: string): boolean => hosts.some(({ root }) => root.capabilities.has(name));
    const misplaced = ofHost.find((capability) => known.has(capability) && !isOnAHost(capability));
    return [
      ...describeUnknownNames('capability', [...requested], suggest, () => known),
      ...(misplaced ? [`only devices or pools have ${misplaced}, so ask for it in a part`] : []),
    ];
  },
};
