// Converts the dataset's capabilities and shapes to Placement's traits and queries.
import { randomUUID } from 'node:crypto';
import { Rng } from '../../../harness/rng.ts';
import type { PlacementServer } from '../../../peers/placement-server.ts';
import type { Shape } from '../../datasets/synthetic.ts';

/** Nova's default `max_placement_results`. */
export const NOVA_LIMIT = 1000;
const SEED = 1;

/** The owner of every instance. */
export const OWNER = { project_id: 'bench', user_id: 'bench', consumer_type: 'INSTANCE' } as const;

export interface Candidate {
  /** By provider UUID. */
  readonly allocations: Readonly<Record<string, unknown>>;
}

export function traitOf(capability: string): string {
  return `CUSTOM_${capability.toUpperCase().replace(/\W/g, '_')}`;
}

export async function candidatesFor(placement: PlacementServer, shape: Shape, limit?: number): Promise<Candidate[]> {
  const resources = Object.entries(shape.resources).map(([name, amount]) => `${name}:${amount}`);
  const query = new URLSearchParams({ resources: resources.join() });
  if (limit !== undefined) query.set('limit', String(limit));
  if (shape.capabilities) query.set('required', shape.capabilities.require.map(traitOf).join());
  const answer = await placement.call<{ allocation_requests: Candidate[] }>('GET', `/allocation_candidates?${query}`);
  return answer.allocation_requests;
}

/**
 * Returns one client, which gets the candidates for the next random shape and allocates one, `count` times, and
 * returns its boots a second. Ranking the candidates is Nova's job, not Placement's, so it picks one at random.
 */
export function clientOf(
  placement: PlacementServer,
  shapes: readonly Shape[],
  limit: number | undefined,
): (count: number) => Promise<number> {
  // Two generators, so that the shapes come in the same order as for Nova.
  const [order, choices] = [new Rng(SEED), new Rng(SEED + 1)];
  return async (count) => {
    const started = performance.now();
    for (let boot = 0; boot < count; boot++) {
      const shape = order.pick(shapes);
      const candidates = await candidatesFor(placement, shape, limit);
      if (candidates.length === 0) throw new Error(`There is no candidate for ${JSON.stringify(shape)}`);
      const claim = { ...choices.pick(candidates), ...OWNER, consumer_generation: null };
      await placement.call('PUT', `/allocations/${randomUUID()}`, claim);
    }
    return (1000 * count) / (performance.now() - started);
  };
}
