import type { Result } from '@berth/contracts';
import type { MessageRecord } from './outgoing.ts';

/** Records that go into the log in one append, and what has become of them. */
export class Parcel {
  readonly records: readonly MessageRecord[];
  readonly results: Array<Result | undefined>;
  /** Where the records lie, once the log has acknowledged them. */
  positions: readonly string[] = [];
  readonly #onEnd: (failure?: Error) => void;
  /** The results of each batch so far: its boots' by index, and its own. They lie on several partitions. */
  readonly #gathering = new Map<number, Map<number | undefined, Result>>();
  #unanswered: number;
  #ended = false;

  constructor(records: readonly MessageRecord[], onEnd: (failure?: Error) => void) {
    this.records = records;
    this.results = records.map(() => undefined);
    this.#unanswered = records.length;
    this.#onEnd = onEnd;
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Takes the result of a record, or of one boot in it. True when the record needs no more. */
  answer(index: number, boot: number | undefined, result: Result): boolean {
    const whole = this.records[index]?.boots ? this.#gather(index, boot, result) : result;
    if (!whole) return false;
    this.results[index] = whole;
    if (--this.#unanswered === 0) this.end();
    return true;
  }

  end(failure?: Error): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#onEnd(failure);
  }

  #gather(index: number, boot: number | undefined, result: Result): Result | undefined {
    if (boot === undefined && result.status !== 'applied') return result;
    const gathered = (this.#gathering.get(index) ?? new Map<number | undefined, Result>()).set(boot, result);
    this.#gathering.set(index, gathered);
    const [own, length] = [gathered.get(undefined), this.records[index]?.boots ?? 0];
    if (!own || gathered.size <= length) return undefined;
    return { ...own, boots: Array.from({ length }, (_, each) => gathered.get(each) as Result) };
  }
}
