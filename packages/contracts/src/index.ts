// Everything that crosses a process boundary: topics, messages, results, ledger records and gateway documents.
// Input is parsed here, once; the rest of Berth trusts these types.
export * from './batches.ts';
export * from './claims.ts';
export * from './commands.ts';
export * from './definition.ts';
export * from './documents.ts';
export * from './entities.ts';

export * from './insights.ts';

export * from './limits.ts';
export * from './live.ts';
export * from './messages.ts';
export * from './policy.ts';
export * from './queries.ts';
export * from './readings.ts';
export * from './reports.ts';
export * from './requests.ts';
export * from './results.ts';
export * from './topics.ts';
export * from './trace.ts';
export { describeIssues, isName, isObject, name as nameSchema, object as objectSchema } from './values.ts';
export * from './wording.ts';
