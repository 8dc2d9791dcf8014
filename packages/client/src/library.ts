// The public API: what `import { connect } from 'berth'` exports.
export type {
  ActivityDocument,
  AggregateDocument,
  Allocations,
  Assignment,
  AssignmentsDocument,
  CapabilityDocument,
  CapacityDocument,
  CapacityQuestion,
  Cause,
  ChildDocument,
  DetailsDocument,
  EventDocument,
  Eviction,
  ExplanationDocument,
  HistoryEvent,
  HistoryFilters,
  MapDocument,
  Move,
  Placement,
  PolicyDocument,
  ProviderDocument,
  ProviderFilters,
  Reason,
  ReasonCode,
  Result,
  SharesDocument,
  Status,
  StatusDocument,
  TenantDocument,
  TenantFilters,
  Topic,
  UsageDocument,
  UsageFilters,
  WaitingDocument,
  WaitingFilters,
  WorkloadDocument,
  WorkloadFilters,
} from '@berth/api';
export type { Berth } from './berth.ts';
export type { CallOptions } from './calls/call-runner.ts';
export { BerthError, NoAnswer, Rejected } from './calls/errors.ts';
export type { Stream } from './calls/stream.ts';
export { type ConnectOptions, connect } from './connect.ts';
export type { EventOptions } from './http/events.ts';
export type { FollowOptions } from './http/follow-assignments.ts';
export { localMachineIdentity } from './machine/machine-id.ts';
export type * from './messages.ts';
