import { listed } from '@berth/contracts';
import type { Provider } from '../provider.ts';
import { remarkOnUnknown } from '../unknown.ts';
import type { Constraint } from './constraint.ts';

export const resourceClasses: Constraint = {
  name: 'resource-classes',
  kind: 'match',
  admits({ providers, pools }, { totals }) {
    for (const resourceClass of totals.keys()) {
      const declares = ({ supplies }: Provider): boolean => supplies.has(resourceClass);
      if (!providers.some(declares) && !pools.some(declares)) return false;
    }
    return true;
  },
  shape: ({ totals }) => [...totals.keys()],
  words: ({ totals }) => `has ${listed([...totals.keys()])}`,
  unknowns: ({ totals }, fleet) =>
    remarkOnUnknown('resource class', [...totals.keys()], () =>
      [...fleet.providers()].flatMap(({ supplies }) => [...supplies.keys()]),
    ),
};
