// The stored formats alone, for the audit, which must share no rule with the code that it checks.
export type {
  ClaimedPlace,
  Commit,
  Entity,
  InstanceEntity,
  PendingStop,
  ProviderEntity,
  WaitEntity,
  WorkloadEntity,
} from './entities.ts';
