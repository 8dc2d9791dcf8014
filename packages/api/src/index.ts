// The public schemas and types: the messages and results on the topics, and the documents of the HTTP API.
// Input is parsed here, once. The rest of Berth trusts these types.
export * from './http/cell-documents.ts';
export * from './http/documents.ts';
export * from './http/events.ts';
export * from './http/history.ts';
export * from './http/history-text.ts';
export * from './http/queries.ts';
export * from './http/rebalance-documents.ts';
export * from './http/summaries.ts';
export * from './http/survival.ts';
export * from './http/tenant-documents.ts';
export * from './http/tenant-text.ts';
export * from './http/usage-csv.ts';
export * from './messages/commands.ts';
export * from './messages/definition.ts';
export * from './messages/domain-paths.ts';
export { type Allocations, describeIssues, isName, isObject, type Resources } from './messages/fields.ts';
export * from './messages/json.ts';
export * from './messages/limits.ts';
export { type LogFields, logFieldsOf, logFieldsOfMessage } from './messages/log-fields.ts';
export * from './messages/parse.ts';
export * from './messages/policy.ts';
export * from './messages/rebalance.ts';
export * from './messages/reports.ts';
export * from './messages/requests.ts';
export * from './messages/results.ts';
export * from './messages/text.ts';
export * from './messages/topics.ts';
