import { hasSpareRoom } from '@berth/state';
import type { Cost } from './costs.ts';

/** 1 where the instance would take room that restarts are planned in, so that those plans would have to change. */
export const spareCost: Cost = {
  name: 'spare',
  shape: ({ definition }, { policy }) => hasSpareRoom(definition, policy),
  ofHost: (host, needs, { policy, spareRoom }) =>
    Number(hasSpareRoom(needs.definition, policy) && spareRoom?.isTakenBy(host, needs) === true),
};
