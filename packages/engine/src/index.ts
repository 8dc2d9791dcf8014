// Chooses where instances go: the cheapest host that passes every rule, and the providers in it.
// When there is none, it says why, or who would have to leave.
export type { Cost } from './costs/cost.ts';
export { turf } from './costs/turf.ts';
export { Engine } from './engine.ts';
export { suppliersOf } from './explain/suppliers.ts';
export type { Admission } from './preemption/preemptor.ts';
export { Board, type Run } from './search/board.ts';
