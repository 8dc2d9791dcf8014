import { describeSelector, selects, soughtBy } from '../selector.ts';
import { remarkOnUnknown } from '../unknown.ts';
import type { Constraint } from './constraint.ts';

export const capabilities: Constraint = {
  name: 'capabilities',
  kind: 'match',
  steady: true,
  admits: ({ root }, { definition }) => selects(definition.capabilities, root.capabilities),
  shape: ({ definition }) => definition.capabilities,
  words: ({ definition }) => `has ${describeSelector(definition.capabilities)}`,
  unknowns({ definition, demands }, fleet) {
    const ofHost = soughtBy(definition.capabilities);
    const sought = new Set([...ofHost, ...demands.flatMap((demand) => soughtBy(demand.capabilities))]);
    if (sought.size === 0) return [];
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
      ...remarkOnUnknown('capability', [...sought], () => known),
      ...(misplaced ? [`only devices or pools have ${misplaced}, so ask for it in a part`] : []),
    ];
  },
};
