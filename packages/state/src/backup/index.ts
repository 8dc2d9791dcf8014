// Copies a cell's state from its ledger into a file, and from such a file into a new cell. It uses only the `Log`
// interface, so either cell may be embedded or on Kafka.
export { readBackupFile, writeBackupFile } from './backup-file.ts';
export { restoreSnapshot } from './restore.ts';
export { type Snapshot, takeSnapshot } from './snapshot.ts';
