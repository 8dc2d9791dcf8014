// The HTTP door to a cell, for people, agents and small clients.
// Writes go to the same topics as everyone else's; reads come from the view.

export { spelledOut } from './assignments.ts';
export { Gateway, type GatewayOptions } from './gateway.ts';
