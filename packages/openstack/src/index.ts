// Reads a live OpenStack Placement service and gives the messages that recreate it in a cell.
// Whatever Berth can't hold in the same way is told in a note.
export { importPlacement } from './import-placement.ts';
export { PlacementError } from './placement-client.ts';
export { capabilityOf } from './traits.ts';
