import { canonicalJson } from '@berth/contracts';
import { candidatesFor } from './candidates.ts';
import type { Dice } from './dice.ts';
import { SHARES, uuidOf } from './fleet.ts';
import type { PlacementServer } from './placement-server.ts';
import { randomRequest } from './random-request.ts';
import { EMPTY_REQUEST, isEmpty } from './request.ts';

/** Claims random candidates, as Nova would. Gives the number of consumers made. */
export async function claimRandomly(placement: PlacementServer, dice: Dice): Promise<number> {
  const path = `/resource_providers?required=${SHARES}`;
  const { resource_providers: pools } = await placement.call<{ resource_providers: { uuid: string }[] }>(
    'GET',
    path,
  );
  const isOnHost = (uuid: string): boolean => !pools.some((pool) => pool.uuid === uuid);
  let consumers = 0;
  for (const { resources, groups } of dice.times(5, 30, () => randomRequest(dice))) {
    const suppliers = groups.filter((group) => !isEmpty(group.resources));
    const candidates = await candidatesFor(placement, { ...EMPTY_REQUEST, resources, groups: suppliers });
    const choices = candidates
      .map(({ allocations }) => allocations)
      .filter((held) => Object.keys(held).some(isOnHost));
    if (choices.length === 0) continue;
    await placement.call('PUT', `/allocations/${uuidOf(`consumer${consumers++}`)}`, {
      allocations: JSON.parse(dice.pick(choices.map(canonicalJson).sort())),
      project_id: dice.pick(['acme', 'globex']),
      user_id: 'someone',
      consumer_generation: null,
      consumer_type: 'INSTANCE',
    });
  }
  return consumers;
}
