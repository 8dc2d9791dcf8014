// Copies a cell's state out of its ledger into a file, and from such a file into a new cell.
// It goes through the log interface only, so either end may be embedded or on Kafka.
export { readBackupFile, writeBackupFile } from './backup-file.ts';
export { restoreSnapshot } from './restore.ts';
export { type Snapshot, takeSnapshot } from './snapshot.ts';
