// The HTTP gateway of a cell. Writes go to the same topics that Kafka clients use. Reads come from the view, or from
// the gateway's own replica of the state.
export { capacityFor } from './queries/capacity.ts';
export { exportScenario } from './queries/export.ts';
export { fleetMapJson } from './queries/overview.ts';
