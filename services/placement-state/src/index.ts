// The cell's only writer. It checks claims, writes the ledger, answers every message and updates the view.
export { PlacementState, type PlacementStateOptions } from './placement-state.ts';
