// Chooses where instances go: the cheapest host that passes every rule, and the providers in it.
// When there is none, it says why.

export { COSTS } from './costs/index.ts';
export { type Decision, Engine } from './engine.ts';
export { Board, type Run } from './search/board.ts';
