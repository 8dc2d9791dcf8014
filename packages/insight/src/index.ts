// What a fleet looks like to those who run it: summaries, filtered lists, explanations, spare capacity and an export.
// These functions do no I/O and leave the fleet as it was. Every rule and cost in them is the scheduler's own.
export { capacityFor } from './capacity.ts';
export { detailsOf } from './details.ts';
export { explanationOf } from './explanation.ts';
export {
  aggregateDocument,
  aggregatesMatching,
  capabilitiesMatching,
  rootsMatching,
  waitingDocument,
  waitsMatching,
  workloadsMatching,
} from './lists.ts';
export { commonestFirst, hostStatesOf, mapOf, stocksOf, summaryOf } from './overview.ts';
export { scenarioOf } from './scenario.ts';
export { Unknown } from './unknown.ts';
