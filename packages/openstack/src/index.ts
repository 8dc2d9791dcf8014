// Reads a live OpenStack Placement service and returns the messages that recreate it in a cell. Anything that Berth
// can't represent in the same way is reported in a note.
export { importPlacement } from './import-placement.ts';
export { PlacementError } from './placement-client.ts';
export { capabilityOf } from './traits.ts';
