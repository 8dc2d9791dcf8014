// The state of a cell, which is one deployment of Berth: the stored formats, the in-memory fleet, the constraints and
// the checks. Schedulers search with these, and placement-state checks their claims with the same ones.

export * from './checks/check-placement.ts';
export * from './checks/eviction.ts';
export * from './checks/move.ts';
export * from './checks/relocation.ts';
export * from './checks/resize.ts';
export * from './checks/update.ts';
export { ANY_REQUEST, type Constraint } from './constraints/constraint.ts';
export { instancesLeftOn, ioOpsLeftOn } from './constraints/host-limits.ts';
export * from './constraints/index.ts';
export * from './documents/fleet-totals.ts';
export * from './documents/provider.ts';
export * from './documents/workload.ts';
export * from './fleet/fleet.ts';
export { providerNamesIn } from './fleet/provider-registry.ts';
export * from './fleet/tentative-changes.ts';
export * from './formats/claims.ts';
export * from './formats/entities.ts';
export * from './formats/ledger-records.ts';
export * from './ledger/ledger-follower.ts';
export * from './ledger/settled-offsets.ts';
export * from './ledger/state-store.ts';
export * from './model/aggregate.ts';
export * from './model/allocations.ts';
export * from './model/effective-settings.ts';
export type { GroupTally, SharedRule } from './model/group-tally.ts';
export * from './model/groups.ts';
export * from './model/needs.ts';
export * from './model/occupants.ts';
export * from './model/picks.ts';
export * from './model/provider.ts';
export * from './model/reservations.ts';
export * from './model/selector.ts';
export * from './model/supply.ts';
export * from './model/tree.ts';
