// What `import { connect } from 'berth'` gives.
export type {
  ActivityDocument,
  AggregateDocument,
  Allocations,
  Assignment,
  AssignmentsDocument,
  CapabilityDocument,
  CapacityDocument,
  CapacityQuestion,
  ChildDocument,
  DetailsDocument,
  EventDocument,
  Eviction,
  ExplanationDocument,
  MapDocument,
  Move,
  Placement,
  PolicyDocument,
  ProviderDocument,
  ProviderFilters,
  Reason,
  ReasonCode,
  Result,
  Status,
  StatusDocument,
  Topic,
  WaitingDocument,
  WorkloadDocument,
  WorkloadFilters,
} from '@berth/contracts';
export type { Berth } from './berth.ts';
export type { CallOptions } from './calls.ts';
export { type ConnectOptions, connect } from './connect.ts';
export { BerthError, NoAnswer, Rejected } from './errors.ts';
export type { EventOptions } from './events.ts';
export type { FollowOptions } from './follow-assignments.ts';
export type * from './messages.ts';
export type { Stream } from './stream.ts';
