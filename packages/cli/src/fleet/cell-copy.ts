import type { PluginNames } from '@berth/placement-state/fleet-apply';
import { decodeLedgerValue, type Entity, StateStore } from '@berth/state';
import { wholeLines } from '../output/whole-lines.ts';

export interface CellCopy {
  readonly state: StateStore;
  readonly plugins: PluginNames;
}

/** Builds a cell's state from the text of `GET /v1/records`. */
export async function copyOfCell(records: AsyncIterable<string>): Promise<CellCopy> {
  const state = new StateStore();
  state.fleet.isLoading = true;
  let header: { time: number; plugins: PluginNames } | undefined;
  for await (const lines of wholeLines(records))
    for (const line of lines) {
      if (header) state.put(decodeLedgerValue(line) as Entity, false);
      else header = JSON.parse(line);
    }
  const { time, plugins } = header as NonNullable<typeof header>;
  state.fleet.time = time;
  state.fleet.isLoading = false;
  return { state, plugins };
}
