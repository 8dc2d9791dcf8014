// Reads a live OpenStack Placement service and returns the messages that recreate it in a cell. Anything that Berth
// can't represent in the same way is reported in a note.
export { importPlacement } from './import/import-placement.ts';
export { PlacementError } from './import/placement-client.ts';
export { capabilityOf } from './model/traits.ts';
