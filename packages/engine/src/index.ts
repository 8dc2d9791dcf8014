// Chooses where instances go: the cheapest host that passes every rule, and the providers in it.
// When there is none, it says why.
export { type Decision, Engine } from './engine.ts';
