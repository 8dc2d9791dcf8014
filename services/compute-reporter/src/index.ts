// Tells a cell what a host has: its inventory, capabilities and heartbeats, or those of the providers in a file.
// It reports capacity only. Usage is the sum of the allocations in the ledger.
export { ComputeReporter, type ReporterOptions } from './compute-reporter.ts';
export { listedProviders } from './listed-providers.ts';
export { thisMachine } from './machine/this-machine.ts';
export type { Source } from './source.ts';
