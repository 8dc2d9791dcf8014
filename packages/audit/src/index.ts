// A second opinion on a cell's books: it replays the ledger, recounts all that is in it, and compares the view.
// It takes only types from the rest of Berth, so a mistake in a rule there is not repeated here.
export { type AuditReport, audit } from './audit.ts';
export { Auditor } from './auditor.ts';
export type { Finding } from './finding.ts';
