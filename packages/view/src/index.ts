// The view: a cache of one cell's ledger, which the gateway reads and from which a scheduler starts.
// It lives in Redis for a cluster and in memory otherwise; both pass the same contract tests.

export { BLANK } from './blanks.ts';
export { compareAsUtf8 } from './memory-table.ts';
export { MemoryView } from './memory-view.ts';
export { RedisView } from './redis-view.ts';
export {
  type Head,
  type ListedTable,
  type Reading,
  type Row,
  type Table,
  type View,
  ViewUnavailable,
} from './view.ts';
