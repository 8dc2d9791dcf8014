import { canonicalJson } from '@berth/api';
import type { Rng } from '../harness/rng.ts';
import { candidatesFor } from './candidates.ts';
import { SHARES, uuidOf } from './fleet.ts';
import type { PlacementServer } from './placement-server.ts';
import { randomRequest } from './random-request.ts';
import { EMPTY_REQUEST, isEmpty } from './request.ts';

/** Allocates random candidates, as Nova would. Returns the number of consumers created. */
export async function allocateRandomly(placement: PlacementServer, rng: Rng): Promise<number> {
  const path = `/resource_providers?required=${SHARES}`;
  const { resource_providers: pools } = await placement.call<{ resource_providers: { uuid: string }[] }>('GET', path);
  const isOnHost = (uuid: string): boolean => !pools.some((pool) => pool.uuid === uuid);
  let consumers = 0;
  for (const { resources, groups } of rng.times(5, 30, () => randomRequest(rng))) {
    const suppliers = groups.filter((group) => !isEmpty(group.resources));
    const candidates = await candidatesFor(placement, { ...EMPTY_REQUEST, resources, groups: suppliers });
    const choices = candidates.map(({ allocations }) => allocations).filter((held) => Object.keys(held).some(isOnHost));
    if (choices.length === 0) continue;
    await placement.call('PUT', `/allocations/${uuidOf(`consumer${consumers++}`)}`, {
      allocations: JSON.parse(rng.pick(choices.map(canonicalJson).sort())),
      project_id: rng.pick(['acme', 'globex']),
      user_id: 'someone',
      consumer_generation: null,
      consumer_type: 'INSTANCE',
    });
  }
  return consumers;
}
