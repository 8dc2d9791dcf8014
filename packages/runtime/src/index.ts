// What a service takes from its surroundings: time, randomness, a logger and the order to stop.
// Passing these in is what lets the same service code run in production and in the simulator.
export { Bell } from './bell.ts';
export { type Clock, systemClock } from './clock.ts';
export { type Context, randomId, type Service } from './context.ts';
export { FatalError, persist } from './persist.ts';
export { runTogether } from './run-together.ts';
