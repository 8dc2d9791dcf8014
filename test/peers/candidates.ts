import { type Allocations, canonicalJson, type Resources } from '@berth/api';
import { uuidOf } from './fleet.ts';
import type { PlacementServer } from './placement-server.ts';
import { queryOf, type Request } from './request.ts';

export interface Candidate {
  /** By provider UUID. */
  readonly allocations: Record<string, { resources: Resources }>;
  /** The providers of each group, by its suffix. */
  readonly mappings: Record<string, string[]>;
}

/** Returns all allocation candidates, without a limit. */
export async function candidatesFor(placement: PlacementServer, request: Request): Promise<Candidate[]> {
  const path = `/allocation_candidates?${queryOf(request)}`;
  return (await placement.call<{ allocation_requests: Candidate[] }>('GET', path)).allocation_requests;
}

/** Whether Berth chose one of Placement's candidates, or refused when there are none. */
export function agrees(chosen: Allocations | undefined, candidates: readonly Candidate[]): boolean {
  if (chosen === undefined) return candidates.length === 0;
  const entries = Object.entries(chosen).map(([provider, resources]) => [uuidOf(provider), { resources }]);
  const wanted = canonicalJson(Object.fromEntries(entries));
  return candidates.some(({ allocations }) => canonicalJson(allocations) === wanted);
}
