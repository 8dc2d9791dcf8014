// A cell's topics behind one small interface: Kafka for a cluster, and an in-process log, with its ledger
// optionally kept in LMDB, for the embedded mode and the simulator.
export { eventsIn } from './events.ts';
export type { Sasl } from './kafka/credentials.ts';
export { KafkaLog } from './kafka/kafka-log.ts';
export type { Lease, Log, LogRecord, Membership, OutgoingRecord, Reader, Slice, Writer } from './log.ts';
export { openLedgerStore, snapshotLedgerStore } from './memory/ledger-store.ts';
export { MemoryLog } from './memory/memory-log.ts';
export { Tail } from './tail.ts';
export { untilLost } from './until-lost.ts';
