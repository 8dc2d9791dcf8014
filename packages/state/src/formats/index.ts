export type {
  ClaimedPlace,
  Commit,
  Entity,
  InstanceEntity,
  ProviderEntity,
  WorkloadEntity,
} from './entities.ts';
