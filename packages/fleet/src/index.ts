// The fleet as the ledger describes it, and the rules for what may be placed where.
// Schedulers search with these rules, and placement-state judges their claims with the same ones.
export { type Aggregate, readMetadata } from './aggregate.ts';
export type { Constraint } from './constraints/constraint.ts';
export { CONSTRAINTS } from './constraints/index.ts';
export { Fleet, type Occupant, type Workload } from './fleet.ts';
export { domainOf, type Membership } from './groups.ts';
export { namesIn } from './layout.ts';
export { type Demand, type Needs, needsOf } from './needs.ts';
export { objectionTo } from './objections.ts';
export { allocationsOf, covers, type Pick, proposalOf } from './picks.ts';
export { byName, type Provider } from './provider.ts';
export { describeSelector, soughtBy } from './selector.ts';
export { canSupply, drawLimit, inUnits, roomIn, supplyOf } from './supply.ts';
export { type Host, ioOpsOf, isInUse, isOverCapacity, loadOf, type Tree } from './tree.ts';
export { remarkOnUnknown } from './unknown.ts';
export { verify } from './verify.ts';
