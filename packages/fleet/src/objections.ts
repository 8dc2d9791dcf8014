import { type Reason, suggestion } from '@berth/contracts';
import type { Fleet } from './fleet.ts';
import type { Needs } from './needs.ts';

/** Why a new workload can't be taken, whatever room there is. */
export function objectionTo({ definition, memberships }: Needs, fleet: Fleet): Reason | undefined {
  for (const membership of memberships) {
    const terms = fleet.groups.rivalTerms(membership);
    if (terms !== undefined) {
      return { code: 'conflict', message: `group ${membership.name} has ${terms}, not ${membership.terms}` };
    }
  }
  const unknown = definition.near?.find((name) => !fleet.provider(name)?.tree);
  if (unknown === undefined) return undefined;
  const known = [...fleet.hosts.keys(), ...fleet.pools.keys()];
  return {
    code: 'unknown-provider',
    message: `near: no provider is named ${unknown}${suggestion(unknown, known)}`,
  };
}
