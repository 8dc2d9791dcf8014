// How a cell's services communicate. The log is the cell's topics, on Kafka or in process memory (with the ledger
// optionally in LMDB). The view is a read cache of the ledger, in Redis or in process memory.
export { CellHealth } from './health/cell-health.ts';
export { KafkaLog } from './kafka/kafka-log.ts';
export { BufferedReader } from './log/buffered-reader.ts';
export { CommitQueue } from './log/commit-queue.ts';
export { eventDocumentsOf } from './log/events.ts';
export { untilLeaseLost } from './log/lease.ts';
export type * from './log/log.ts';
export { TopicTail, type TopicTailOptions } from './log/tail.ts';
export { LogTruncated } from './log/truncation.ts';
export { openLedgerStore, snapshotLedgerStore } from './memory-log/lmdb-store.ts';
export { MemoryLog } from './memory-log/memory-log.ts';
export { compareAsUtf8 } from './memory-view/memory-table.ts';
export { MemoryView } from './memory-view/memory-view.ts';
export { RedisView } from './redis/redis-view.ts';
export {
  type RowId,
  type View,
  type ViewHead,
  type ViewList,
  type ViewRead,
  type ViewRow,
  type ViewTable,
  ViewTooLarge,
  ViewUnavailable,
} from './view/view.ts';
