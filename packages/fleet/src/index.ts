// The fleet as the ledger describes it, and the rules for what may be placed where.
// Schedulers search with these rules, and placement-state judges their claims with the same ones.
export { type Aggregate, readMetadata } from './aggregate.ts';
export { drawnFrom, drawsOf, totalsOf } from './allocations.ts';
export { ANY_REQUEST, type Constraint } from './constraints/constraint.ts';
export { CONSTRAINTS } from './constraints/index.ts';
export { instancesLeftOn } from './constraints/instance-limit.ts';
export { ioOpsLeftOn } from './constraints/io-limit.ts';
export {
  anchorOf,
  excessOn,
  expellersOf,
  isAtLiberty,
  mayShed,
  movesLeftFor,
  residentsOf,
} from './departures.ts';
export {
  branchDocument,
  byWorkload,
  classesOf,
  hasVanished,
  providerDocument,
} from './documents/provider.ts';
export { instanceDocument, statusOf, waitDocument, workloadDocument } from './documents/workload.ts';
export {
  definitionBehind,
  inSparingOrder,
  isPreemptible,
  mayEvict,
  neededAmong,
  withoutSpare,
} from './eviction.ts';
export { Fleet, type Workload } from './fleet.ts';
export { domainOf, type Membership } from './groups.ts';
export { namesIn } from './layout.ts';
export {
  type Demand,
  type Needs,
  needsOf,
  needsOfWait,
  needsToLeave,
  needsToMove,
  type Turf,
} from './needs.ts';
export { objectionTo } from './objections.ts';
export {
  byNewest,
  byNumber,
  inboundOf,
  occupantsOf,
  providersUnder,
  restsOn,
  serialOf,
} from './occupants.ts';
export { allocationsOf, covers, forPartsOf, type Pick, proposalOf } from './picks.ts';
export { byName, type Provider } from './provider.ts';
export { inLine, type Rank, rankOf } from './rank.ts';
export { moversFor } from './requests/move.ts';
export { resizingBy } from './requests/resize.ts';
export { isUnplaced, numbersOf, revisionBy } from './requests/update.ts';
export { heldAhead } from './reservations.ts';
export { describeSelector } from './selector.ts';
export {
  aggregatesOver,
  maxInstancesUnder,
  maxIoOpsUnder,
  ratioOf,
  type Setting,
  zoneOf,
} from './settings.ts';
export { canSupply, drawLimit, inUnits, roomIn } from './supply.ts';
export { type Host, ioOpsOf, isInUse, isOverCapacity, loadOf, providersServing, type Tree } from './tree.ts';
export { Trial } from './trial.ts';
export { allFit, couldHonour, moveFits, picksOf, verify } from './verify.ts';
