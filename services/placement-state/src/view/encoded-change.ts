import { ledgerRecord } from '@berth/state';
import type { Change } from '../transaction/transaction.ts';

/** A change with its serialized ledger value, which the view's rows reuse. */
export interface EncodedChange extends Change {
  readonly key: string;
  readonly value: string | null;
}

export function encodeChange(key: string, { before, after }: Change): EncodedChange {
  return { key, before, after, value: ledgerRecord(key, after).value };
}
