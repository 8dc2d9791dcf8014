import type { PluginNames } from '@berth/placement-state/fleet-apply';
import { decodeLedgerValue, type Entity, StateStore } from '@berth/state';
import type { Snapshot } from '@berth/state/backup';
import { wholeLines } from '../output/whole-lines.ts';

export interface CellCopy {
  readonly state: StateStore;
  readonly plugins: PluginNames;
}

interface Header {
  readonly time: number;
  readonly plugins: PluginNames;
}

/** Builds a cell's state from the text of `GET /v1/records`. */
export async function copyOfCell(records: AsyncIterable<string>): Promise<CellCopy> {
  const state = new StateStore();
  state.fleet.isLoading = true;
  const { time, plugins } = await readRecords(records, (entity) => state.put(entity, false));
  state.fleet.time = time;
  state.fleet.isLoading = false;
  return { state, plugins };
}

/** Like `copyOfCell`, as a simulated cell can start from. */
export async function snapshotOfCell(records: AsyncIterable<string>): Promise<Snapshot> {
  const entities: Entity[] = [];
  const { time } = await readRecords(records, (entity) => entities.push(entity));
  const arrivals = entities.reduce((last, each) => (each.type === 'workload' ? Math.max(last, each.arrival) : last), 0);
  const positions = { reports: 0, commands: 0, claims: 0 };
  // A restore continues from claim ids above all that exist.
  return {
    entities,
    commit: { type: 'commit', ledger: '', sequence: 0, time, changes: 0, positions, claimsIssued: 0, arrivals },
  };
}

async function readRecords(records: AsyncIterable<string>, take: (entity: Entity) => void): Promise<Header> {
  let header: Header | undefined;
  for await (const lines of wholeLines(records))
    for (const line of lines) {
      if (header) take(decodeLedgerValue(line) as Entity);
      else header = JSON.parse(line);
    }
  return header as Header;
}
