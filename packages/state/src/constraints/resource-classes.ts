import { baremetalClass, formatList } from '@berth/api';
import type { Provider } from '../model/provider.ts';
import type { Host } from '../model/tree.ts';
import { type Constraint, describeUnknownNames, namesOf } from './constraint.ts';

export const resourceClasses: Constraint = {
  name: 'resource-classes',
  kind: 'match',
  steady: true,
  admits({ providers, pools, report }, { totals }) {
    // A bare-metal node is allocated whole, so it can't host an instance that uses only its pools.
    if (report.baremetal && !totals.has(baremetalClass(report.baremetal))) return false;
    for (const resourceClass of totals.keys()) {
      const declares = ({ supplies }: Provider): boolean => supplies.has(resourceClass);
      if (!providers.some(declares) && !pools.some(declares)) return false;
    }
    return true;
  },
  shape: ({ totals }) => [...totals.keys()],
  words({ totals }, removed) {
    const classes = [...totals.keys()];
    const isPooled = ({ pools }: Host): boolean =>
      classes.every((resourceClass) => pools.some(({ supplies }) => supplies.has(resourceClass)));
    return `has ${formatList(classes)}${removed.some(isPooled) ? ', bare metal aside' : ''}`;
  },
  unknownNames: ({ totals }, fleet, suggest) =>
    describeUnknownNames('resource class', [...totals.keys()], suggest, () =>
      namesOf(fleet.providers(), ({ supplies }) => supplies),
    ),
};
