// The cell's only writer. It checks claims, writes the ledger, answers every message and updates the view.
export { PlacementState } from './placement-state.ts';
