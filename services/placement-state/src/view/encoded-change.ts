import type { Steps } from '@berth/base';
import { ledgerRecord } from '@berth/state';
import type { Change } from '../transaction/transaction.ts';

/** An ordinary step has fewer, and so is never paused on its way to the commit. */
const CHANGES_BETWEEN_PAUSES = 5000;

/** A change with its serialized ledger value, which the view's rows reuse. */
export interface EncodedChange extends Change {
  readonly key: string;
  readonly value: string | null;
}

export function encodeChange(key: string, { before, after }: Change): EncodedChange {
  return { key, before, after, value: ledgerRecord(key, after).value };
}

/** For work on each change of one step. */
export function* forEachInSteps<Item>(items: Iterable<Item>, work: (item: Item) => void): Steps {
  let done = 0;
  for (const item of items) {
    work(item);
    if (++done % CHANGES_BETWEEN_PAUSES === 0) yield;
  }
}
