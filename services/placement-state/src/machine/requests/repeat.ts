import { applied, type Outcome, type Request, refused } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import type { Recollection } from '../receipts.ts';
import { trespass } from './ownership.ts';
import { namedBy } from './release.ts';
import { standing } from './standing.ts';

/** The answer to an id that was used before. It changes nothing. */
export function repeat(request: Request, { sameContent, refusal }: Recollection, fleet: Fleet): Outcome {
  if (!sameContent) {
    const about = 'workload' in request ? ` about ${request.workload}` : '';
    return refused(
      'conflict',
      `the id ${request.id} was already used for another request${about}; use a new id`,
    );
  }
  if (refusal) {
    return {
      ...refused(refusal, `the request with this id was refused before; use a new id to try again`),
      repeat: true,
    };
  }
  if (!('workload' in request)) return { ...applied(), repeat: true };
  const workload = fleet.workload(request.workload);
  const isGone =
    !workload ||
    trespass(workload, request.tenant) ||
    (request.type === 'release' && namedBy(request, workload).length === 0);
  return { ...(isGone ? { status: 'released' } : standing(workload)), repeat: true };
}
