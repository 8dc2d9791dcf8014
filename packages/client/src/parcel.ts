import type { Result } from '@berth/contracts';
import type { NoAnswer } from './client.ts';
import type { MessageRecord } from './outgoing.ts';

/** Records that go into the log in one append, and what has become of them. */
export class Parcel {
  readonly records: readonly MessageRecord[];
  readonly results: Array<Result | undefined>;
  /** Where the records lie, once the log has acknowledged them. */
  positions: readonly string[] = [];
  readonly #onEnd: (failure?: NoAnswer) => void;
  #unanswered: number;
  #ended = false;

  constructor(records: readonly MessageRecord[], onEnd: (failure?: NoAnswer) => void) {
    this.records = records;
    this.results = records.map(() => undefined);
    this.#unanswered = records.length;
    this.#onEnd = onEnd;
  }

  get ended(): boolean {
    return this.#ended;
  }

  answer(index: number, result: Result): void {
    this.results[index] = result;
    if (--this.#unanswered === 0) this.end();
  }

  end(failure?: NoAnswer): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#onEnd(failure);
  }
}
