import { canonicalJson } from '@berth/api';
import type { StateStore } from './state-store.ts';

/** The state's entities as sorted JSON. It leaves out an instance whose workload is missing. */
export function entitiesOf(state: StateStore): string[] {
  const placed = [...state.fleet.workloads()].flatMap(({ entity, instances }) => [entity, ...instances.values()]);
  const receipts = Array.from(state.receipts.texts(), ([, text]) => JSON.parse(text));
  return [...state.entitiesOnHeap(), ...placed, ...receipts].map(canonicalJson).sort();
}
