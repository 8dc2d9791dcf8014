// A cell's state: its stored formats, the in-memory fleet that the ledger describes, and the placement rules.
// Schedulers search with these rules, and placement-state checks their claims with the same ones.
export { ANY_REQUEST, type Constraint } from './constraints/constraint.ts';
export { instancesLeftOn, ioOpsLeftOn } from './constraints/host-limits.ts';
export { CONSTRAINTS } from './constraints/index.ts';
export {
  byWorkload,
  classesOf,
  providerDocument,
  providerNodeDocument,
  usesUnreportedClass,
} from './documents/provider.ts';
export { instanceDocument, statusOf, waitDocument, workloadDocument } from './documents/workload.ts';
export { Fleet, type Workload } from './fleet/fleet.ts';
export { InvariantError } from './fleet/invariants.ts';
export { providerNamesIn } from './fleet/provider-registry.ts';
export { TentativeChanges } from './fleet/tentative-changes.ts';
export {
  type BackgroundClaim,
  type ClaimOf,
  type ClaimRecord,
  decodeClaim,
  type InstanceRef,
  MAX_TRIED_HOSTS,
  type Proposal,
  proposalSchema,
  type RequestClaim,
  type RequestSource,
  takesCapacity,
} from './formats/claims.ts';
export {
  type CapabilitiesEntity,
  type ClaimedPlace,
  COMMIT_KEY,
  type Commit,
  type ConditionEntity,
  type Entity,
  entityKey,
  type FleetEntity,
  type InstanceEntity,
  type InstanceState,
  instanceKey,
  LEDGER_FORMAT,
  type OpenBatch,
  type Place,
  type PolicyEntity,
  type ProviderEntity,
  type ReceiptsEntity,
  type Reservation,
  STATE_INPUTS,
  type StateInput,
  type WaitEntity,
  type WindowEntity,
  type WorkloadEntity,
  workloadKey,
} from './formats/entities.ts';
export { ledgerRecord } from './formats/ledger-records.ts';
export { type Checkpoint, LedgerFollower, LedgerGapError } from './ledger/ledger-follower.ts';
export {
  canOpenBatch,
  findOpenBatch,
  isSettled,
  MAX_OPEN_BATCHES,
  MAX_OPEN_REQUESTS,
  needsClaim,
  withOpenBatch,
  withSettled,
} from './ledger/settled-offsets.ts';
export { StateStore } from './ledger/state-store.ts';
export { type Aggregate, readMetadata } from './model/aggregate.ts';
export { allocatedAmount, allocationEntries, totalsByClass } from './model/allocations.ts';
export {
  aggregatesAffecting,
  type EffectiveSetting,
  effectiveMaxInstances,
  effectiveMaxIoOps,
  effectiveRatio,
  effectiveZone,
} from './model/effective-settings.ts';
export { domainOf, type GroupMembership } from './model/groups.ts';
export {
  type Demand,
  type Needs,
  needsOf,
  needsOfMove,
  needsOfRelocation,
  needsOfWait,
  type Shard,
} from './model/needs.ts';
export {
  byInstanceNumber,
  byNewest,
  claimSerialOf,
  inboundOccupant,
  occupantsOf,
  providersOf,
  usesProvider,
} from './model/occupants.ts';
export { allocationsOf, isAncestorOrSelf, type Pick, partAllocationsOf, proposalOf } from './model/picks.ts';
export { byName, Provider } from './model/provider.ts';
export { byQueueOrder, type QueueRank, rankOf, reservedAhead } from './model/reservations.ts';
export { describeSelector } from './model/selector.ts';
export { canSupply, freeCapacity, isValidAmount, maxAllocation } from './model/supply.ts';
export {
  type Host,
  ioOpsOf,
  isInUse,
  isOverCapacity,
  loadOf,
  reachableProviders,
  type Tree,
} from './model/tree.ts';
export {
  allFit,
  checkNewWorkload,
  couldFitOnceVacated,
  firstViolation,
  moveFits,
  picksOf,
} from './rules/check-placement.ts';
export {
  byMostImportant,
  definitionOfInstance,
  isPreemptible,
  mayEvict,
  minimalVictims,
  reprieveVictims,
} from './rules/eviction.ts';
export { planMove } from './rules/move.ts';
export {
  instancesOn,
  mayRebalance,
  mayShed,
  overloadToShed,
  providersToVacate,
  remainingMoves,
  unmovableReason,
} from './rules/relocation.ts';
export { planResize } from './rules/resize.ts';
export { instanceNumbersOf, isBootWaiting, planUpdate } from './rules/update.ts';
