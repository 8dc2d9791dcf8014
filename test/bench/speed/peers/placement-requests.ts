// The work's capabilities and shapes in Placement's words.
import type { PlacementServer } from '../../../peers/placement-server.ts';
import type { Shape } from '../work.ts';

/** Whose every instance is. */
export const OWNER = { project_id: 'bench', user_id: 'bench', consumer_type: 'INSTANCE' } as const;

export interface Candidate {
  /** By the UUID of the provider. */
  readonly allocations: Readonly<Record<string, unknown>>;
}

export function traitOf(capability: string): string {
  return `CUSTOM_${capability.toUpperCase().replace(/\W/g, '_')}`;
}

export async function candidatesFor(
  placement: PlacementServer,
  shape: Shape,
  limit: number,
): Promise<Candidate[]> {
  const resources = Object.entries(shape.resources).map(([name, amount]) => `${name}:${amount}`);
  const query = new URLSearchParams({ resources: resources.join(), limit: String(limit) });
  if (shape.capabilities) query.set('required', shape.capabilities.require.map(traitOf).join());
  const answer = await placement.call<{ allocation_requests: Candidate[] }>(
    'GET',
    `/allocation_candidates?${query}`,
  );
  return answer.allocation_requests;
}
