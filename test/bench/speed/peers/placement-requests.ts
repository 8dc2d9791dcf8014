// Converts the dataset's capabilities and shapes to Placement's traits and queries.
import type { PlacementServer } from '../../../peers/placement-server.ts';
import type { Shape } from '../../datasets/synthetic.ts';

/** The owner of every instance. */
export const OWNER = { project_id: 'bench', user_id: 'bench', consumer_type: 'INSTANCE' } as const;

export interface Candidate {
  /** By provider UUID. */
  readonly allocations: Readonly<Record<string, unknown>>;
}

export function traitOf(capability: string): string {
  return `CUSTOM_${capability.toUpperCase().replace(/\W/g, '_')}`;
}

export async function candidatesFor(placement: PlacementServer, shape: Shape, limit: number): Promise<Candidate[]> {
  const resources = Object.entries(shape.resources).map(([name, amount]) => `${name}:${amount}`);
  const query = new URLSearchParams({ resources: resources.join(), limit: String(limit) });
  if (shape.capabilities) query.set('required', shape.capabilities.require.map(traitOf).join());
  const answer = await placement.call<{ allocation_requests: Candidate[] }>('GET', `/allocation_candidates?${query}`);
  return answer.allocation_requests;
}
