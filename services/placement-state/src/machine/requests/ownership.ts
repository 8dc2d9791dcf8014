import { type Outcome, refused } from '@berth/contracts';
import type { Workload } from '@berth/fleet';

/** The refusal for a tenant who names a workload that isn't theirs. Without a tenant, a message may name any. */
export function trespass({ entity }: Workload, tenant: string | undefined): Outcome | undefined {
  if (tenant === undefined || tenant === entity.definition.tenant) return undefined;
  return refused('forbidden', `workload ${entity.workload} does not belong to tenant ${tenant}`);
}
