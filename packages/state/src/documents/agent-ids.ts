// The ids by which agents know a cell and its instances.
import { hash } from 'node:crypto';
import { instanceUid } from '@berth/api/instance-uid';
import type { WorkloadEntity } from '../formats/entities.ts';
import { workloadNameOf } from '../formats/keys.ts';

const CELL_ID_LENGTH = 16;

/** The key of tenants' cursors comes from the ledger's id, so only a hash of it is shown. */
export function cellIdOf(ledger: string): string {
  return hash('sha256', `cell\n${ledger}`).slice(0, CELL_ID_LENGTH);
}

export function uidOf({ workload, id, definition }: WorkloadEntity, instance: number): string {
  return instanceUid({ tenant: definition.tenant, workload: workloadNameOf(workload), id, instance });
}
