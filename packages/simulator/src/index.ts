// The simulator: runs scenario files through the real services, on an in-memory log and a virtual clock. A scenario
// runs against a `ScenarioDriver`, so the same file can also run on Kafka and Redis.
export { fleetOf, readAllProviders, readAllWorkloads, type SimulatedState } from './cell-state.ts';
export { failEach, type LossOutcome, UnknownLevelError } from './fail-each.ts';
export { type HostPlan, HostPlanError, type HostPlanRequest, planHosts, type Shortage } from './host-plan.ts';
export { runScenario, type ScenarioDriver, type ScenarioEvent, sendStep } from './scenario.ts';
export { type Departure, previewStatus, type StatusPreview } from './status-preview.ts';
export { readScenario, type SendStep, type Step, stepsOf } from './steps.ts';
export { type ReasonGroup, type Summary, SummaryBuilder } from './summary.ts';
export * from './virtual-cluster.ts';
