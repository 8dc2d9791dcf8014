import type { Result } from '@berth/api';
import type { MessageRecord } from '../transport/outgoing.ts';

/** The records of one sender, which go into the log in a single append, and the results that have arrived for them. */
export class PendingSend {
  readonly records: readonly MessageRecord[];
  readonly results: Array<Result | undefined>;
  /** The records' positions in the log, once the append is acknowledged. */
  positions: readonly string[] = [];
  ended = false;
  readonly #onEnd: (failure?: Error) => void;
  /** A batch's results arrive on several partitions: its boots' by index, and its own under `undefined`. */
  readonly #batchResults = new Map<number, Map<number | undefined, Result>>();
  #unanswered: number;

  constructor(records: readonly MessageRecord[], onEnd: (failure?: Error) => void) {
    this.records = records;
    this.results = records.map(() => undefined);
    this.#unanswered = records.length;
    this.#onEnd = onEnd;
  }

  /** Adds the result of a record, or of one boot in a batch. Returns true once the record has all its results. */
  addResult(index: number, boot: number | undefined, result: Result): boolean {
    const complete = this.records[index]?.boots ? this.#addBatchResult(index, boot, result) : result;
    if (!complete) return false;
    this.results[index] = complete;
    if (--this.#unanswered === 0) this.end();
    return true;
  }

  end(failure?: Error): void {
    if (this.ended) return;
    this.ended = true;
    this.#onEnd(failure);
  }

  #addBatchResult(index: number, boot: number | undefined, result: Result): Result | undefined {
    // A batch that was refused as a whole gets no results for its boots.
    if (boot === undefined && result.status !== 'applied') return result;
    const collected = (this.#batchResults.get(index) ?? new Map<number | undefined, Result>()).set(boot, result);
    this.#batchResults.set(index, collected);
    const [own, length] = [collected.get(undefined), this.records[index]?.boots ?? 0];
    if (!own || collected.size <= length) return undefined;
    return { ...own, boots: Array.from({ length }, (_, each) => collected.get(each) as Result) };
  }
}
