// The stored formats alone, for the audit, which must share no rule with the code that it checks.
export type { Commit } from './commit.ts';
export type {
  ClaimedPlace,
  Entity,
  InstanceEntity,
  PendingStop,
  ProviderEntity,
  WaitEntity,
  WorkloadEntity,
} from './entities.ts';
