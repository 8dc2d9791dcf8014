// The cell's only writer: it judges claims, keeps the ledger, answers every message and feeds the view.
// `machine/` is the state machine, without I/O; the rest runs it against the log and the view.
export { PlacementState } from './placement-state.ts';
