import { sumOf } from '@berth/base';
import type { Commit } from '@berth/state';
import type { ViewRow } from '@berth/transport';

/** Sizes count rows, and this many characters of a value as one more. */
const CHARACTERS_PER_ROW = 256;
/** A write is atomic, and blocks Redis for about a tenth of a second at this size. A full step fits in one. */
const MAX_WRITE_SIZE = 40_000;
const MAX_SIZE = 400_000;

/** A step of the state machine. It gets its offset once it is the last step of a committed transaction. */
export interface CapturedStep extends Pick<Commit, 'ledger' | 'sequence' | 'time'> {
  offset?: number;
}

interface Part {
  readonly rows: readonly ViewRow[];
  readonly size: number;
  /** The rows show the state after this step, so they wait for its commit. */
  readonly step: CapturedStep;
  /** Once these rows are written, the whole view shows that state. */
  readonly isWhole: boolean;
}

export interface Write {
  readonly rows: readonly ViewRow[];
  /** The commit that the view shows after this write, unless it then shows none. */
  readonly commit: Required<CapturedStep> | undefined;
}

export function sizeOf({ value }: ViewRow): number {
  return 1 + (value?.length ?? 0) / CHARACTERS_PER_ROW;
}

/** The rows that the view has yet to get, in the order in which they were read from the state. */
export class Backlog {
  /** Until a refill has added its last rows, the view is not whole after any step. */
  isRefilling = true;
  /** Counts the parts that were ever added, and those taken. */
  added = 0;
  taken = 0;
  #parts: Part[] = [];
  #hasOverflowed = false;

  /** The size of the rows that are ready to be written once this sequence is committed, or undefined if none are. */
  sizeUpTo(sequence: number): number | undefined {
    if (this.#hasOverflowed) return 0;
    const ready = this.#parts.filter(({ step }) => step.sequence <= sequence);
    return ready.length > 0 ? sumOf(ready, ({ size }) => size) : undefined;
  }

  add(rows: readonly ViewRow[], step: CapturedStep): void {
    this.#hasOverflowed ||= sumOf(this.#parts, ({ size }) => size) > MAX_SIZE;
    if (this.#hasOverflowed) {
      this.#parts = [];
      return;
    }
    let [first, size] = [0, 0];
    rows.forEach((row, index) => {
      if (size >= MAX_WRITE_SIZE) {
        this.#push({ rows: rows.slice(first, index), size, step, isWhole: false });
        [first, size] = [index, 0];
      }
      size += sizeOf(row);
    });
    this.#push({ rows: rows.slice(first), size, step, isWhole: !this.isRefilling });
  }

  /** Removes as many committed rows as one write may have. */
  take(committed: number): Write {
    if (this.#hasOverflowed) throw new Error('the view fell too far behind');
    let [count, size] = [0, 0];
    for (const part of this.#parts) {
      size += part.size;
      if (part.step.sequence > committed || (count > 0 && size > MAX_WRITE_SIZE)) break;
      count += 1;
    }
    const parts = this.#parts.splice(0, count);
    this.taken += count;
    const { step, isWhole } = parts.at(-1) ?? {};
    const commit = isWhole && step?.offset !== undefined ? { ...step, offset: step.offset } : undefined;
    return { rows: ([] as ViewRow[]).concat(...parts.map(({ rows }) => rows)), commit };
  }

  #push(part: Part): void {
    this.#parts.push(part);
    this.added += 1;
  }
}
