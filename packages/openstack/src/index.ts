// Copies a live OpenStack Placement service into a cell, and back. Whatever can't be copied exactly gets a note.
export { exportPlacement } from './export/export-placement.ts';
export { importPlacement } from './import/import-placement.ts';
export { PlacementError } from './import/placement-client.ts';
export { capabilityOf } from './model/traits.ts';
export { takeOverPlacement } from './take-over/take-over.ts';
