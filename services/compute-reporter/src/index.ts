// The compute reporter publishes the inventory, capabilities and heartbeats of this machine, or of the providers in a
// file. It reports only capacity: usage is the sum of the allocations in the ledger.
export { ComputeReporter, type ReporterOptions } from './compute-reporter.ts';
export { type AllocatedGpu, allocatedHardware } from './machine/allocated-hardware.ts';
export { discoverGpus } from './machine/gpus.ts';
export { localMachineSource } from './machine/local-machine.ts';
export { readNames, readText } from './machine/sysfs.ts';
export { reporterWithMetrics } from './metrics.ts';
export { clientPublisher, type InventoryReport, logPublisher, type Publish } from './reports/publishers.ts';
export { DEFAULT_HEARTBEAT_SECONDS } from './reports/source.ts';
export { sourceOf } from './source-of-flags.ts';
