// Message files, scenarios and the virtual cluster: the real services on an in-process log and a virtual clock.
// A scenario runs against a small driver, so the same file also runs over Kafka and Redis.
export { FileError } from './file-message.ts';
export { readMessageFile } from './message-file.ts';
export { type Driver, runScenario, type ScenarioEvent, sendStep } from './scenario.ts';
export { readScenario, type SendStep, type Step, stepsOf } from './steps.ts';
export { type Shortfall, type Summary, Tally } from './summary.ts';
export { readProviders, readWorkloads } from './view-lists.ts';
export { VirtualClock } from './virtual-clock.ts';
export {
  startVirtualCluster,
  type VirtualCluster,
  type VirtualClusterOptions,
  type VirtualService,
} from './virtual-cluster.ts';
export type { SimulatedState } from './workloads.ts';
