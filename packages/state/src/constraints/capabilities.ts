import { describeSelector, matchesSelector, requestedNames } from '../model/selector.ts';
import { type Constraint, describeUnknownNames } from './constraint.ts';

export const capabilities: Constraint = {
  name: 'capabilities',
  kind: 'match',
  steady: true,
  admits: ({ root }, { definition }) => matchesSelector(definition.capabilities, root.capabilities),
  shape: ({ definition }) => definition.capabilities,
  words: ({ definition }) => `has ${describeSelector(definition.capabilities)}`,
  unknownNames({ definition, demands }, fleet, suggest) {
    const ofHost = requestedNames(definition.capabilities);
    const requested = new Set([...ofHost, ...demands.flatMap((demand) => requestedNames(demand.capabilities))]);
    if (requested.size === 0) return [];
    const known = new Set<string>();
    const onHosts = new Set<string>();
    for (const provider of fleet.providers()) {
      for (const capability of provider.capabilities) {
        known.add(capability);
        if (fleet.hosts.has(provider.name)) onHosts.add(capability);
      }
    }
    const misplaced = ofHost.find((capability) => known.has(capability) && !onHosts.has(capability));
    return [
      ...describeUnknownNames('capability', [...requested], suggest, () => known),
      ...(misplaced ? [`only devices or pools have ${misplaced}, so ask for it in a part`] : []),
    ];
  },
};
