import { hasSpareRoom } from '@berth/state';
import type { Cost } from './costs.ts';

/** Steers work that isn't preemptible off the room that restarts are planned in, so that few plans must change. */
export const spareCost: Cost = {
  name: 'spare',
  shape: ({ definition }, { policy }) => hasSpareRoom(definition, policy),
  ofHost: (host, needs, { policy, spareRoom }) =>
    spareRoom && hasSpareRoom(needs.definition, policy) ? spareRoom.costOn(host, needs) : 0,
};
