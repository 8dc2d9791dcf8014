// An independent check of a cell's state: it replays the ledger, recounts all usage, and compares the view. It takes
// only types from the rest of Berth, so that a bug in a rule there is not repeated here.
export { type AuditReport, audit } from './audit.ts';
export { Auditor } from './auditor.ts';
export type { Finding } from './finding.ts';
